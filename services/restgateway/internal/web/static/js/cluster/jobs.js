// The lists of running and of ended jobs.

import { h } from "../dom.js";
import { Feed } from "../feed.js";
import { clock, count, dash, duration } from "../format.js";
import { card, empty, Fold, table, whenLoaded } from "../parts.js";
import { hasEnded, statusPill, verdictOf } from "../status.js";

// A diagnosis takes a request for each job, so only so many are listed, and less often than the rest.
const diagnosedJobs = 25;
const diagnosisInterval = 5000;

const nameColumn = {
  title: "Job",
  class: "name",
  cell: (job) => [h("a", { id: `job-${job.jid}`, href: `#/jobs/${job.jid}` }, job.name || job.jid), h("code.id", null, job.jid.slice(0, 8))],
};
const statusColumn = { title: "Status", cell: statusPill };

export class JobLists {
  #diagnoses = new Map();
  #endedFold = new Fold(10);
  feed = new Feed("jobs/overview", { onValue: ({ jobs }) => this.#diagnose(jobs) });

  #diagnose(jobs) {
    const wanted = new Set(jobs.filter((job) => !hasEnded(job)).slice(0, diagnosedJobs).map((job) => job.jid));
    for (const [id, feed] of this.#diagnoses) {
      if (wanted.delete(id)) continue;
      feed.stop();
      this.#diagnoses.delete(id);
    }
    for (const id of wanted) this.#diagnoses.set(id, new Feed(`jobs/${id}/diagnosis`, { interval: diagnosisInterval }));
  }

  #diagnosisCell(job) {
    const feed = this.#diagnoses.get(job.jid);
    if (!feed?.value) return dash;
    const { tone, title } = verdictOf(feed.value.cause, job);
    return h("span.light", { class: feed.error ? "idle" : tone, title: feed.value.message }, title);
  }

  drawRunning() {
    const columns = [
      nameColumn,
      statusColumn,
      { title: "Diagnosis", cell: (job) => this.#diagnosisCell(job) },
      { title: "Parallelism", class: "number optional", cell: (job) => count(job.parallelism) },
      { title: "Started", class: "number optional", cell: (job) => clock(job["start-time"]) },
      { title: "Age", class: "number optional", cell: (job) => duration(job.duration) },
    ];
    return card({ id: "running-jobs", title: "Running jobs", stale: this.feed.error }, whenLoaded(this.feed, ({ jobs }) => {
      const running = jobs.filter((job) => !hasEnded(job));
      if (running.length) return table("Running jobs", columns, running, (job) => job.jid);
      return empty("No job is running. ", h("a", { href: "#/submit" }, "Submit one"), " here, or with ", h("code", null, "neap submit job.yaml"), ".");
    }));
  }

  drawEnded() {
    const columns = [
      nameColumn,
      statusColumn,
      { title: "Started", class: "number optional", cell: (job) => clock(job["start-time"]) },
      { title: "Ended", class: "number", cell: (job) => clock(job["end-time"]) },
      { title: "Ran for", class: "number optional", cell: (job) => duration(job.duration) },
    ];
    return card({ id: "ended-jobs", title: "Ended jobs", stale: this.feed.error }, whenLoaded(this.feed, ({ jobs }) => {
      const ended = jobs.filter(hasEnded).sort((a, b) => b["end-time"] - a["end-time"]);
      if (!ended.length) return empty("No job has ended.");
      return this.#endedFold.draw(ended, (rows) => table("Ended jobs", columns, rows, (job) => job.jid));
    }));
  }
}
