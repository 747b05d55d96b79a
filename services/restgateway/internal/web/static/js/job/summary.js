// A job's headline figures.

import { h } from "../dom.js";
import { ago, bytes, clock, count, dash, duration, percent, plural, rate, short } from "../format.js";
import { meter, stat } from "../parts.js";
import { hasEnded } from "../status.js";

const trendSpan = 15_000;

export function summaryStats(detail, activity, checkpoints) {
  const job = detail.value;
  const measured = hasEnded(job) ? [] : activity.value?.vertices ?? [];
  const total = (operator, name) => {
    const figures = measured
      .filter((vertex) => job.plan.nodes.some((node) => node.id === vertex.id && node.operator === operator))
      .map((vertex) => vertex[name])
      .filter((figure) => figure !== undefined);
    return figures.length ? figures.reduce((sum, figure) => sum + figure) : undefined;
  };
  const backlog = total("source", "backlog");
  const latest = checkpoints.value?.latest.completed;
  const completedAt = latest && latest.trigger_timestamp + latest.end_to_end_duration;
  const parallelism = Math.max(0, ...job.vertices.map((vertex) => vertex.parallelism));
  return h("dl.stats", null,
    stat({ id: "stat-read", label: "Reading", value: rate(total("source", "in-rate")), note: "records, all sources", stale: activity.error }),
    stat({ id: "stat-written", label: "Writing", value: rate(total("sink", "out-rate")), note: "records, all sinks", stale: activity.error }),
    stat({
      id: "stat-backlog", label: "Backlog", value: short(backlog), stale: activity.error,
      note: backlog === undefined ? measured.length > 0 && "no source reports one" : backlogTrend(activity.value.timeline),
    }),
    stat({ id: "stat-parallelism", label: "Parallelism", value: count(parallelism), note: plural(job.rescales, "rescale"), stale: detail.error }),
    stat({
      id: "stat-checkpoint", label: "Last checkpoint", stale: checkpoints.error,
      value: !latest ? dash : detail.error || hasEnded(job) ? clock(completedAt) : ago(completedAt, job.now),
      note: latest ? `${bytes(latest.state_size)} of state` : checkpoints.value && "none has completed",
    }),
    stat({ id: "stat-restarts", label: "Restarts", value: count(job.restarts), note: "after a failure", stale: detail.error }));
}

// Output can flow while the job falls behind, which the diagnosis does not say.
function backlogTrend(timeline) {
  const last = timeline.at(-1);
  const first = timeline.find(({ time }) => time >= last.time - trendSpan);
  const change = last?.backlog - first?.backlog;
  // A change of less than a second's input is noise.
  if (!(Math.abs(change) > last?.["read-rate"])) return "records to read";
  const pace = rate((Math.abs(change) * 1000) / (last.time - first.time));
  return change > 0 ? h("strong.problem", null, `growing by ${pace}`) : `shrinking by ${pace}`;
}

export function progressBar(job, activity) {
  const progress = activity.value?.progress;
  if (!progress || hasEnded(job)) return null;
  const done = Math.floor(progress.done * 100);
  return h("div.card.progress", {
    id: "progress", class: activity.error && "stale", role: "progressbar", "aria-label": "Input read", "aria-valuenow": done,
  },
    h("strong", null, `${percent(done / 100)} of the input read`),
    meter(progress.done, "accent"),
    h("span.muted", null, progress.remaining !== undefined && `about ${duration(progress.remaining)} left`));
}
