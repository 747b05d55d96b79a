// One vertex: its face in the graph, and its subtasks.
// A vertex here is the API's VertexDetail, with its `operator`, and its activity as `measured` while tasks run.

import { h } from "../dom.js";
import { count, eventTime, percent, plural, rate, sentence, short } from "../format.js";
import { empty, meter, table } from "../parts.js";

const busyMeter = (share) => meter(share, share >= 0.9 ? "warn" : "accent");
const pressureMeter = (share) => meter(share, share >= 0.5 ? "bad" : "warn");

export function vertexFace({ id, operator, parallelism, measured = {}, blocked, rows }) {
  const trouble = blocked ? "blocked" : rows.late ? `${short(rows.late)} late` : rows.bad ? `${short(rows.bad)} bad` : null;
  return [
    h("span.row", null,
      h("strong", { title: id }, id),
      h("span.parallelism", { title: plural(parallelism, "subtask") }, h("span.unseen", null, "parallelism "), `×${parallelism}`)),
    h("span.row.muted", null,
      h("span", null, operator),
      trouble ? h("span.trouble", { class: blocked ? "bad" : "warn" }, trouble) : measured.backlog !== undefined && h("span", null, `backlog ${short(measured.backlog)}`)),
    h("span.row.rates", null,
      h("span", null, h("span.muted", null, "in "), rate(measured["in-rate"])),
      h("span", null, h("span.muted", null, "out "), rate(measured["out-rate"]))),
    h("span.share", null, h("span.muted", null, "busy"), busyMeter(measured.busy), h("span", null, percent(measured.busy))),
    h("span.share", null, h("span.muted", null, "backpressure"), pressureMeter(measured.backpressured), h("span", null, percent(measured.backpressured))),
    h("span.row.watermark", { title: "Watermark, in UTC" }, h("span.muted", null, "watermark"), h("span", null, eventTime(measured.watermark))),
  ];
}

const subtaskColumns = [
  { title: "Subtask", cell: (subtask) => subtask.index },
  { title: "Taskmanager", cell: (subtask) => subtask.taskmanager },
  { title: "In", class: "number", cell: (subtask) => rate(subtask["in-rate"]) },
  { title: "Busy", cell: ({ busy }) => h("span.gauge", null, busyMeter(busy), percent(busy)) },
  { title: "Backpressure", cell: ({ backpressured }) => h("span.gauge", null, pressureMeter(backpressured), percent(backpressured)) },
  { title: "Watermark (UTC)", class: "number", cell: (subtask) => eventTime(subtask.watermark) },
];

export function vertexDetail(vertex) {
  const subtasks = vertex.taskmanagers.map((taskmanager, index) => ({
    ...vertex.measured?.subtasks.find((subtask) => subtask.index === index && subtask.taskmanager === taskmanager),
    index,
    taskmanager,
  }));
  const backlog = vertex.measured?.backlog ?? vertex.backlog;
  const facts = [
    ["Chain", vertex.chain],
    ["Slot-sharing group", vertex.slotSharingGroupId],
    ["Max parallelism", count(vertex.maxParallelism)],
    ["Late rows", count(vertex.rows.late)],
    ["Bad rows", count(vertex.rows.bad)],
    ["Rows ahead of time", count(vertex.rows.ahead)],
    backlog !== undefined && ["Backlog", count(backlog)],
  ];
  return h("div.vertex-detail", { id: "subtasks" },
    h("h3", null, vertex.id),
    vertex.blocked && h("p.problem", null, sentence(vertex.blocked)),
    h("dl.facts", null, facts.map((fact) => fact && h("div", null, h("dt", null, fact[0]), h("dd", null, fact[1])))),
    subtasks.length ? table(`Subtasks of ${vertex.id}`, subtaskColumns, subtasks, ({ index }) => index) : empty("No subtasks are deployed."));
}
