// How a deployment is worded, in the chart and in the scheduler's history.

import { words } from "../format.js";

const causes = {
  INITIAL_SCHEDULE: "First deployment",
  NEW_RESOURCE_AVAILABLE: "More slots came",
  RESOURCE_WITHDRAWN: "Slots were withdrawn",
  UPDATE_REQUIREMENT: "The bounds changed",
  UPGRADE: "Upgrade",
  RECOVERABLE_FAILOVER: "Restart after a failure",
};

const widest = (byVertex) => Math.max(0, ...Object.values(byVertex));

export const causeOf = (rescale) => causes[rescale.cause] ?? words(rescale.cause);

/** The largest parallelism of any vertex, such as "2 → 4". */
export function changeOf(rescale) {
  const [before, after] = [widest(rescale["parallelism-before"]), widest(rescale["parallelism-after"])];
  return before && before !== after ? `${before} → ${after}` : String(after);
}
