// The sentence that says whether a job has output, and why not.

import { h } from "../dom.js";
import { clock, sentence } from "../format.js";
import { hasEnded, verdictOf } from "../status.js";

export function diagnosisBanner(feed, job) {
  const { tone, title, message } = judge(feed, job);
  const untoldFailure = job.failure && !message.includes(job.failure);
  return h("section.callout", { id: "diagnosis", class: tone, "aria-label": "Diagnosis" },
    h("h2", null, title),
    h("p", null, sentence(message)),
    untoldFailure && h("pre", null, job.failure));
}

function judge({ value, error, updatedAt }, job) {
  // The job's own record comes from the store, and may be ahead of the diagnosis or outlast the dispatcher.
  if (hasEnded(job) && value?.cause !== "ENDED") return { ...verdictOf("ENDED", job), message: `the job ended at ${clock(job["end-time"])}` };
  if (!value) return { tone: "idle", title: "No diagnosis yet", message: job.waiting ?? error?.message ?? "asking the dispatcher" };
  const verdict = { ...verdictOf(value.cause, job), message: value.message };
  // An old "all is well" must not look like a new one.
  return error && !hasEnded(job) ? { ...verdict, tone: "idle", title: `As of ${clock(updatedAt)}: ${verdict.title.toLowerCase()}` } : verdict;
}
