// The scheduler's state, and the deployments that it has made.

import { h } from "../dom.js";
import { Feed } from "../feed.js";
import { bytes, clock, count, dash, duration, plural, sentence, words } from "../format.js";
import { card, empty, Fold, pill, table, whenLoaded } from "../parts.js";
import { hasEnded } from "../status.js";
import { causeOf, changeOf } from "./rescale.js";

const stateTones = { Executing: "good", Finished: "idle", Failing: "bad" };

const columns = [
  { title: "#", cell: (rescale) => rescale.deployment },
  { title: "Started", cell: (rescale) => clock(rescale["start-time"]) },
  { title: "Cause", class: "wide", cell: (rescale) => [causeOf(rescale), " ", statusOf(rescale), h("small.optional", null, pathOf(rescale))] },
  { title: "Parallelism", class: "number", cell: changeOf },
  { title: "Pause", class: "number optional", cell: (rescale) => (rescale.pause ? duration(rescale.pause) : dash) },
  { title: "State moved", class: "number optional", cell: (rescale) => bytes(rescale["bytes-moved"]) },
  { title: "From checkpoint", class: "number optional", cell: (rescale) => rescale["restored-checkpoint"] ?? dash },
];

const pathOf = (rescale) => rescale.states.map((span) => `${words(span.state)} ${duration(span.duration)}`).join(" → ");

function statusOf({ status, live }) {
  if (status === "COMPLETED") return live && pill("info", "Live");
  return pill(status === "IN_PROGRESS" ? "warn" : "idle", words(status));
}

export class SchedulerHistory {
  #fold = new Fold(5);

  constructor(id) {
    this.feed = new Feed(`jobs/${id}/rescales`);
  }

  draw(job) {
    const state = job["scheduler-state"];
    const { granted, sufficient, desired } = job.slots;
    return card({ id: "scheduler", title: "Scheduler", aside: pill(stateTones[state] ?? "warn", words(state)), stale: this.feed.error },
      !hasEnded(job) && h("p", null,
        `The job has ${plural(granted, "slot")}. It needs ${count(sufficient)}, and can use up to ${count(desired)}. `,
        job.waiting && h("strong", null, sentence(job.waiting))),
      whenLoaded(this.feed, ({ rescales }) => {
        if (!rescales.length) return empty("The job has not been deployed.");
        return this.#fold.draw(rescales.toReversed(), (rows) => table("Deployments, newest first", columns, rows, (rescale) => rescale.deployment));
      }));
  }
}
