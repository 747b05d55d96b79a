// A job's recent failures.

import { h } from "../dom.js";
import { Feed } from "../feed.js";
import { clock, words } from "../format.js";
import { card, empty, Fold, pill, whenLoaded } from "../parts.js";

export class ExceptionList {
  #fold = new Fold(3);
  #feed;

  constructor(id) {
    this.#feed = new Feed(`jobs/${id}/exceptions`);
  }

  draw() {
    const aside = this.#feed.value?.exceptionHistory.truncated && "Older ones have been dropped";
    return card({ id: "exceptions", title: "Exceptions", aside, stale: this.#feed.error }, whenLoaded(this.#feed, ({ exceptionHistory: { entries } }) =>
      entries.length ? this.#fold.draw(entries, list) : empty("The job has had no failures.")));
  }
}

function list(exceptions) {
  return h("ul.entries", null, exceptions.map(({ exceptionName, stacktrace, timestamp, taskName, taskManagerId, concurrentExceptions }) =>
    h("li", { key: `${timestamp} ${taskName} ${taskManagerId}` },
      h("div.entry-head", null,
        pill("bad", words(exceptionName.replace("TaskManager", "Taskmanager"))),
        h("span.muted", null, clock(timestamp), taskName && ` in ${taskName}`, taskManagerId && ` on ${taskManagerId}`)),
      h("pre", null, stacktrace),
      concurrentExceptions?.length > 0 && h("details", null,
        h("summary", null, `${concurrentExceptions.length} more at the same time`),
        list(concurrentExceptions)))));
}
