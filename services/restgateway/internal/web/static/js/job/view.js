// One job. What someone on call needs first is at the top: the diagnosis, then the figures, then the history.

import { h } from "../dom.js";
import { Feed } from "../feed.js";
import { clock, duration, sentence } from "../format.js";
import { notFound, whenLoaded } from "../parts.js";
import { hasEnded, statusPill } from "../status.js";
import { Actions } from "./actions.js";
import { Chart } from "./chart.js";
import { CheckpointList } from "./checkpoints.js";
import { diagnosisBanner } from "./diagnosis.js";
import { ExceptionList } from "./exceptions.js";
import { Graph } from "./graph.js";
import { outcomeNotices } from "./outcomes.js";
import { SchedulerHistory } from "./scheduler.js";
import { progressBar, summaryStats } from "./summary.js";

export function jobView(id) {
  const detail = new Feed(`jobs/${id}`);
  const diagnosis = new Feed(`jobs/${id}/diagnosis`);
  const chart = new Chart(id, detail);
  const scheduler = new SchedulerHistory(id);
  const checkpoints = new CheckpointList(id);
  const exceptions = new ExceptionList(id);
  const graph = new Graph();
  const actions = new Actions(id);
  const activity = chart.feed;

  const drawJob = (job, width) => [
    h("div.heading", null, identity(job, detail.error), actions.drawButtons(job)),
    diagnosisBanner(diagnosis, job),
    outcomeNotices(job),
    summaryStats(detail, activity, checkpoints.feed),
    progressBar(job, activity),
    graph.draw(job, activity, diagnosis.value, width),
    chart.draw(job, scheduler.feed.value?.rescales ?? [], width),
    exceptions.draw(),
    scheduler.draw(job),
    checkpoints.draw(),
    actions.drawDialog(job),
  ];
  return {
    title: () => detail.value?.name ?? "Job",
    draw(width) {
      if (detail.error?.status === 404) return notFound("There is no such job", sentence(detail.error.message));
      return whenLoaded(detail, (job) => drawJob(job, width));
    },
  };
}

function identity(job, stale) {
  const lifetime = hasEnded(job)
    ? `ran for ${duration(job.duration)}, until ${clock(job["end-time"])}`
    : `started ${clock(job["start-time"])}`;
  return h("div.identity", null,
    h("div.title", null, h("h1", null, job.name), h("span", { id: "status", class: stale && "stale" }, statusPill(job))),
    h("p.muted", null, h("code.id", null, job.jid), ` · ${job["scheduler-mode"]} · ${lifetime}`));
}
