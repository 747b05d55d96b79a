// A job's recent checkpoints.

import { h } from "../dom.js";
import { Feed } from "../feed.js";
import { bytes, clock, count, dash, duration, words } from "../format.js";
import { card, empty, Fold, pill, table, whenLoaded } from "../parts.js";

const tones = { COMPLETED: "good", FAILED: "bad", IN_PROGRESS: "warn" };
const ifCompleted = (draw) => (checkpoint) => (checkpoint.status === "COMPLETED" ? draw(checkpoint) : dash);

const columns = [
  { title: "#", cell: (checkpoint) => checkpoint.id },
  { title: "Started", cell: (checkpoint) => clock(checkpoint.trigger_timestamp) },
  { title: "Status", class: "wide", cell: statusCell },
  { title: "Took", class: "number", cell: ifCompleted((checkpoint) => duration(checkpoint.end_to_end_duration)) },
  { title: "State", class: "number optional", cell: ifCompleted((checkpoint) => bytes(checkpoint.state_size)) },
  { title: "Written", class: "number optional", cell: ifCompleted((checkpoint) => bytes(checkpoint.checkpointed_size)) },
];

function statusCell({ status, is_savepoint, failure_message }) {
  return [pill(tones[status], words(status)), " ", is_savepoint && pill("info", "Savepoint"), failure_message && h("small", null, failure_message)];
}

export class CheckpointList {
  #fold = new Fold(5);

  constructor(id) {
    this.feed = new Feed(`jobs/${id}/checkpoints`);
  }

  draw() {
    const counts = this.feed.value?.counts;
    const aside = counts && `${count(counts.completed)} completed, ${count(counts.failed)} failed`;
    return card({ id: "checkpoints", title: "Checkpoints", aside, stale: this.feed.error }, whenLoaded(this.feed, ({ latest: { completed, restored }, history }) => [
      completed?.external_path && !completed.discarded && h("p", null, "The latest is in ", h("code", null, completed.external_path), "."),
      restored && h("p", null, `Last restored at ${clock(restored.restore_timestamp)}, from `,
        restored.external_path ? h("code", null, restored.external_path) : `checkpoint ${restored.id}`, "."),
      history.length
        ? this.#fold.draw(history, (rows) => table("Checkpoints, newest first", columns, rows, (checkpoint) => checkpoint.id))
        : empty("No checkpoint has been taken."),
    ]));
  }
}
