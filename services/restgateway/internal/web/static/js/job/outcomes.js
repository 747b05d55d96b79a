// What came of the requests that this tab has made of a job. They outlast the view, so that a savepoint's path is not lost.

import { get } from "../api.js";
import { h } from "../dom.js";
import { sentence, words } from "../format.js";
import { redraw, redrawAndFocus } from "../redraw.js";
import { hasEnded } from "../status.js";
import { recall, remember } from "../storage.js";
import { needsToken } from "../token.js";

const pollInterval = 500;
let outcomes = recall("outcomes") ?? [];

/** Adds {kind, trigger, drained}, {kind, failure} or {kind: "warning", message}, and returns the id of its notice. */
export function addOutcome(job, details) {
  const outcome = { ...details, job, id: `outcome-${Date.now()}` };
  outcomes.push(outcome);
  remember("outcomes", outcomes);
  follow(outcome);
  return outcome.id;
}

async function follow(outcome) {
  const awaitsSavepoint = () => ["savepoint", "stop"].includes(outcome.kind) && !outcome.location && !outcome.failure;
  while (outcomes.includes(outcome) && awaitsSavepoint()) {
    await new Promise((resolve) => setTimeout(resolve, pollInterval));
    if (needsToken()) continue;
    try {
      const { operation } = await get(`jobs/${outcome.job}/savepoints/${outcome.trigger}`);
      outcome.location = operation?.location;
      outcome.failure = operation?.["failure-cause"]?.["stack-trace"];
    } catch (error) {
      if (error.status === 404) outcome.failure = error.message; // Any other error passes with the outage.
    }
  }
  remember("outcomes", outcomes);
  redraw();
}

outcomes.forEach(follow);

export function outcomeNotices(job) {
  const dismiss = (outcome) => {
    outcomes = outcomes.filter((other) => other !== outcome);
    remember("outcomes", outcomes);
    redrawAndFocus("main");
  };
  return h("div.notices", { id: "outcomes", "aria-live": "polite" }, outcomes.filter((outcome) => outcome.job === job.jid).map((outcome) => {
    const [tone, ...text] = describe(outcome, job);
    return h("div.notice", { key: outcome.id, id: outcome.id, class: tone, tabindex: -1 },
      h("p", null, text),
      h("button.quiet", { type: "button", onclick: () => dismiss(outcome) }, "Dismiss"));
  }));
}

function describe({ kind, message, location, failure, drained }, job) {
  if (kind === "warning") return ["warn", sentence(message)];
  if (failure) return ["bad", h("strong", null, `The ${kind === "cancel" ? "cancellation" : kind} failed. `), sentence(failure)];
  if (kind === "cancel") {
    if (!hasEnded(job)) return ["idle", "Cancelling the job…"];
    return job.state === "CANCELED" ? ["good", "The job is cancelled."] : ["warn", `The job ${words(job.state).toLowerCase()} before it could be cancelled.`];
  }
  if (!location) return ["idle", kind === "stop" ? "Stopping the job with a savepoint…" : "Taking a savepoint…"];
  return [
    "good",
    kind === "stop" ? "The job stopped with a savepoint at " : "The savepoint is at ",
    h("code", null, location), " ",
    !drained && h("a", { href: `#/submit?${new URLSearchParams({ from: location })}` }, "Resume from it"),
  ];
}
