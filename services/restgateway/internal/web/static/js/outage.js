// Says whether the figures are live, and why not.

import { h } from "./dom.js";
import { runningFeeds } from "./feed.js";
import { clock, sentence } from "./format.js";

// A 404 is an answer, which the view explains.
const failing = () => runningFeeds().filter((feed) => feed.error && feed.error.status !== 404);

export function connectionLight() {
  const failed = failing();
  if (!failed.length) return runningFeeds().some((feed) => feed.value) && h("span.light.good", null, h("span", null, "Live"));
  const away = failed.some((feed) => feed.error.status === 0);
  return h("span.light", { class: away ? "bad" : "warn" }, h("span", null, away ? "Disconnected" : "Degraded"));
}

export function outageBanner() {
  const failed = failing();
  if (!failed.length) return null;
  const away = failed.find((feed) => feed.error.status === 0);
  const times = failed.map((feed) => feed.updatedAt).filter(Boolean);
  return h("p.outage", { class: away ? "bad" : "warn" },
    h("strong", null, sentence((away ?? failed[0]).error.message)), " ",
    times.length > 0 && `${away ? "The" : "Some"} figures are from ${clock(Math.min(...times))}. `,
    "This page keeps trying.");
}
