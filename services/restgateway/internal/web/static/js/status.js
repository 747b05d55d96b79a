// How a job's status and its diagnosis are worded and colored, in the list and on the job's own page.

import { words } from "./format.js";
import { pill } from "./parts.js";

const statusTones = { RUNNING: "good", FINISHED: "info", CANCELED: "idle", FAILED: "bad", FAILING: "bad" };

const causes = {
  OK: ["good", "Producing output"],
  NOT_RUNNING: ["warn", "Not running"],
  WAITING_FOR_SLOTS: ["warn", "Waiting for slots"],
  SINK_BLOCKED: ["bad", "A sink is blocked"],
  SOURCE_BLOCKED: ["bad", "A source is blocked"],
  CHECKPOINTS_FAILING: ["bad", "Checkpoints are failing"],
  WATERMARK_HELD: ["warn", "The watermark is held"],
  ROWS_LATE: ["warn", "Rows are late"],
  ROWS_BAD: ["warn", "Rows are bad"],
  AWAITING_CHECKPOINT: ["info", "Output waits for a checkpoint"],
  NO_INPUT: ["info", "No input"],
  ROWS_HELD: ["info", "No results yet"],
};

export const hasEnded = (job) => ["FINISHED", "CANCELED", "FAILED"].includes(job.state);

export const statusName = (job) => (job.state === "CANCELED" ? "Cancelled" : words(job.state));

export function statusPill(job) {
  const waits = !hasEnded(job) && job["scheduler-state"] === "WaitingForResources";
  return waits ? pill("warn", "Waiting") : pill(statusTones[job.state] ?? "warn", statusName(job));
}

export function verdictOf(cause, job) {
  if (cause === "ENDED") return { tone: statusTones[job.state] ?? "idle", title: hasEnded(job) ? statusName(job) : "Ended" };
  const [tone, title] = causes[cause] ?? ["warn", words(cause)];
  return { tone, title };
}
