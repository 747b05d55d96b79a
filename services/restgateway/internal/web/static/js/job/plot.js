// Draws the chart: lanes that each have their own scale, above one time axis.

import { h } from "../dom.js";
import { short, timeOfDay } from "../format.js";
import { cardWidth } from "../parts.js";
import { causeOf, changeOf } from "./rescale.js";
import { ceilingOf, timeTicks, unbrokenRuns } from "./scale.js";

const margin = { left: 44, right: 8, top: 22, bottom: 24 };
const laneTitleHeight = 28;
const flagWidth = 62;
const narrowestPlot = 200;

export function plotFrame(lanes, from, to, pageWidth) {
  const width = Math.max(narrowestPlot, cardWidth(pageWidth));
  const inner = width - margin.left - margin.right;
  let bottom = margin.top - laneTitleHeight / 2;
  return {
    from, to, width,
    lanes: lanes.map((lane) => ({ ...lane, base: (bottom += laneTitleHeight + lane.height) })),
    bottom,
    x: (time) => Math.round((margin.left + ((time - from) / (to - from)) * inner) * 10) / 10,
    timeAt: (x) => from + ((x - margin.left) / inner) * (to - from),
  };
}

export function drawPlot(frame, { points, rescales, now, cursor }) {
  const ticks = timeTicks(frame.from, frame.to, frame.width / 90).filter((time) => frame.x(time) < frame.width - 26);
  const height = frame.bottom + margin.bottom;
  return h("svg", { viewBox: `0 0 ${frame.width} ${height}`, height, preserveAspectRatio: "none" },
    ticks.map((time) => h("text.tick", { key: time, x: frame.x(time), y: frame.bottom + 18 }, timeOfDay(time))),
    frame.lanes.map((lane) => drawLane(lane, frame, points, now, cursor)),
    drawRescales(rescales, frame),
    cursor && h("line.cursor", { x1: frame.x(cursor.time), x2: frame.x(cursor.time), y1: margin.top, y2: frame.bottom }));
}

function drawLane({ title, height, base, series }, frame, points, now, cursor) {
  const ceiling = ceilingOf(Math.max(0, ...series.flatMap(({ name }) => points.map((point) => point[name] ?? 0))));
  const y = (value) => Math.round((base - (value / ceiling) * height) * 10) / 10;
  const levels = height < 60 ? [0, ceiling] : [0, ceiling / 2, ceiling];
  return h("g", { key: title },
    h("text.lane-title", { x: margin.left, y: base - height - 8 }, title),
    levels.map((level) => [
      h("line.grid", { x1: margin.left, x2: frame.width - margin.right, y1: y(level), y2: y(level) }),
      h("text.level", { x: margin.left - 8, y: y(level) + 4 }, short(level)),
    ]),
    series.map(({ name, stepped }) => {
      const runs = unbrokenRuns(points.filter((point) => point[name] !== undefined), now).map((run) => {
        const steps = run.map((point) => (stepped ? `H${frame.x(point.time)}V${y(point[name])}` : `L${frame.x(point.time)} ${y(point[name])}`));
        const start = frame.x(run[0].time);
        const line = `M${start} ${y(run[0][name])}${steps.join("")}`;
        return { line, area: `${line}V${base}H${start}z` };
      });
      return h("g.series", { class: name },
        h("path.area", { d: runs.map(({ area }) => area).join("") }),
        h("path.line", { d: runs.map(({ line }) => line).join("") }),
        cursor && cursor[name] !== undefined && h("circle", { cx: frame.x(cursor.time), cy: y(cursor[name]), r: 3.5 }));
    }));
}

// Every rescale has its line. Where flags would overlap, the newest has one.
function drawRescales(rescales, frame) {
  const timeOf = (rescale) => (rescale["end-time"] > 0 ? rescale["end-time"] : rescale["start-time"]);
  const marked = rescales.filter((rescale) =>
    rescale.cause !== "INITIAL_SCHEDULE" && rescale.status !== "ABANDONED" && timeOf(rescale) >= frame.from && timeOf(rescale) <= frame.to);
  let free = Infinity;
  return marked.reverse().map((rescale) => {
    const x = frame.x(timeOf(rescale));
    const left = Math.min(x - flagWidth / 2, frame.width - flagWidth);
    const flagged = left + flagWidth <= free;
    if (flagged) free = left - 2;
    const failed = rescale.cause === "RECOVERABLE_FAILOVER";
    const change = changeOf(rescale);
    const label = change.includes("→") ? change : failed ? "restart" : rescale.cause === "UPGRADE" ? "upgrade" : "moved";
    return h("g.rescale", { key: rescale.deployment, class: failed && "failure" },
      h("title", null, `${timeOfDay(timeOf(rescale))}: ${causeOf(rescale)}; parallelism ${change}`),
      h("line", { x1: x, x2: x, y1: 18, y2: frame.bottom }),
      flagged && [h("rect", { x: left, y: 0, width: flagWidth, height: 18, rx: 9 }), h("text", { x: left + flagWidth / 2, y: 13 }, label)]);
  });
}
