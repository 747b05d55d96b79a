// The job's graph. A vertex is a button, which opens its subtasks below.

import { h } from "../dom.js";
import { card, cardWidth, empty, isNarrow } from "../parts.js";
import { redraw } from "../redraw.js";
import { hasEnded, verdictOf } from "../status.js";
import { layOut } from "./layout.js";
import { vertexDetail, vertexFace } from "./vertex.js";

const boxHeight = 142;
const edgeNames = { FORWARD: "chained", HASH: "by key", REBALANCE: "spread" };

export class Graph {
  #chosen = null;

  draw(job, activity, diagnosis, pageWidth) {
    const heading = { id: "graph", title: "Graph", stale: activity.error && activity.value };
    if (!job.plan.nodes.length) return card(heading, empty("The job's graph cannot be read."));
    const vertices = job.plan.nodes.map((node) => ({
      ...job.vertices.find(({ id }) => id === node.id),
      operator: node.operator,
      measured: hasEnded(job) ? undefined : activity.value?.vertices.find(({ id }) => id === node.id),
      tone: diagnosis?.vertex === node.id && verdictOf(diagnosis.cause, job).tone,
    }));
    const chosen = vertices.find(({ id }) => id === this.#chosen);
    const frame = frameOf(job.plan.nodes, pageWidth);
    const [width, height] = frame.xy(frame.layout);
    return card({ ...heading, aside: "Choose a vertex to see its subtasks" },
      h("div.scroll", null,
        h("div.graph", { style: { width: `${width}px`, height: `${height}px` } },
          h("svg", { width, height, "aria-hidden": "true" },
            h("marker", { id: "arrow", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 8, markerHeight: 8, markerUnits: "userSpaceOnUse", orient: "auto" },
              h("path", { d: "M0 0L8 4L0 8z" })),
            frame.layout.edges.map((edge) => drawEdge(edge, frame))),
          vertices.map((vertex) => this.#drawVertex(vertex, frame)))),
      chosen && vertexDetail(chosen));
  }

  #drawVertex(vertex, { layout, xy, boxWidth }) {
    const [x, y] = xy(layout.corners.get(vertex.id));
    const chosen = vertex.id === this.#chosen;
    const choose = () => {
      this.#chosen = chosen ? null : vertex.id;
      redraw();
    };
    const inputs = layout.edges.filter(({ to }) => to === vertex.id).map(({ from }) => from);
    return h("button.vertex", {
      key: vertex.id, id: `vertex-${vertex.id}`, type: "button", class: vertex.tone && `blamed ${vertex.tone}`,
      "aria-expanded": String(chosen), onclick: choose,
      style: { left: `${x}px`, top: `${y}px`, width: `${boxWidth}px`, height: `${boxHeight}px` },
    }, vertexFace(vertex), inputs.length > 0 && h("span.unseen", null, `Reads ${inputs.join(" and ")}.`));
  }
}

// The graph flows to the right, in the widest boxes that fit, or downward on a narrow page. What still does not fit scrolls.
function frameOf(nodes, pageWidth) {
  const downward = isNarrow();
  const xy = ({ along, across }) => (downward ? [across, along] : [along, across]);
  let frame;
  for (const boxWidth of downward ? [232, 190, 150] : [232, 208, 188]) {
    const layout = layOut(nodes, downward
      ? { length: boxHeight, breadth: boxWidth, gapAlong: 44, gapAcross: 10, packed: true }
      : { length: boxWidth, breadth: boxHeight, gapAlong: Math.max(54, boxWidth - 140), gapAcross: 20 });
    frame = { layout, xy, boxWidth, downward };
    if (xy(layout)[0] <= cardWidth(pageWidth)) break;
  }
  return frame;
}

function drawEdge({ points, strategy, side }, { xy, downward }) {
  let path = "";
  for (let i = 0; i < points.length; i += 2) {
    const [from, to] = [points[i], points[i + 1]];
    const along = (from.along + to.along) / 2;
    path += `${i ? "L" : "M"}${xy(from)}C${xy({ ...from, along })} ${xy({ ...to, along })} ${xy(to)}`;
  }
  const [from, to] = points.slice(-2);
  const [x, y] = xy({ along: (from.along + to.along) / 2, across: (from.across + to.across) / 2 });
  return h("g.edge", { class: strategy === "FORWARD" && "chained" },
    h("path", { d: path, "marker-end": "url(#arrow)" }),
    h("text", { x, y: downward ? y + 1 : y - 7 }, side || edgeNames[strategy]));
}
