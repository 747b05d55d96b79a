// How many taskmanagers the cluster needs, and each job's part in that.

import { h } from "../dom.js";
import { count, plural, rate, sentence } from "../format.js";
import { card, pill, table, whenLoaded } from "../parts.js";

const chainColumns = [
  { title: "Chain", class: "name", cell: (chain) => [chain.id, chain.limit && h("small", null, sentence(chain.limit))] },
  { title: "Has", class: "number", cell: (chain) => count(chain.parallelism) },
  { title: "Needs", class: "number", cell: (chain) => count(chain.needed) },
  { title: "Should take", class: "number", cell: (chain) => rate(chain["target-rate"]) },
  { title: "A subtask takes", class: "number", cell: (chain) => rate(chain["true-rate"]) },
];

const shortfall = (advice) => advice.taskmanagers - advice["current-taskmanagers"];

export function adviceChange(advice) {
  const change = shortfall(advice);
  return change === 0 ? "No change" : `${change > 0 ? "Add" : "Remove"} ${count(Math.abs(change))}`;
}

export function adviceCard(feed, jobs) {
  const aside = feed.value && pill(["info", "good", "warn"][Math.sign(shortfall(feed.value)) + 1], adviceChange(feed.value));
  return card({ id: "advice", title: "Scaling advice", aside, stale: feed.error }, whenLoaded(feed, (advice) => [
    h("p", null,
      advice.jobs.length ? `The jobs need ${plural(advice.slots, "slot")}. ` : "No job needs slots. ",
      `The cluster should have ${plural(advice.taskmanagers, "taskmanager")}, and has ${count(advice["current-taskmanagers"])}. `,
      `A new one is expected to bring ${plural(advice["slots-per-taskmanager"], "slot")}.`),
    h("ul.entries", null, advice.jobs.map((part) => jobEntry(part, jobs.find((job) => job.jid === part.jid)))),
  ]));
}

function jobEntry(part, job) {
  return h("li", { key: part.jid },
    h("div.entry-head", null,
      h("a", { href: `#/jobs/${part.jid}` }, job?.name || part.jid.slice(0, 8)),
      h("span.muted", null, `needs ${plural(part.slots, "slot")}, has ${count(part["current-slots"])}`)),
    h("p", null, sentence(part.reason)),
    part.chains.length > 0 && h("details", null,
      h("summary", null, "Measurements"),
      table("Measurements of each chain", chainColumns, part.chains, (chain) => chain.id)));
}
