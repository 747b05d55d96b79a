// The live taskmanagers and their slots.

import { h } from "../dom.js";
import { Feed } from "../feed.js";
import { clock } from "../format.js";
import { card, empty, Fold, meter, pill, table, whenLoaded } from "../parts.js";

const columns = [
  { title: "Taskmanager", class: "name", cell: ({ id, path, draining }) => [id, " ", draining && pill("warn", "Draining"), h("code.id", null, path)] },
  { title: "Slots in use", cell: slotsCell },
  { title: "Last heard", class: "number optional", cell: (taskManager) => clock(taskManager.timeSinceLastHeartbeat) },
];

function slotsCell({ slotsNumber, freeSlots }) {
  const used = slotsNumber - freeSlots;
  return h("span.gauge", null, meter(slotsNumber && used / slotsNumber, "accent"), `${used} of ${slotsNumber}`);
}

export class TaskManagerList {
  #fold = new Fold(10);
  feed = new Feed("taskmanagers");

  draw() {
    return card({ id: "taskmanagers", title: "Taskmanagers", stale: this.feed.error }, whenLoaded(this.feed, ({ taskmanagers }) => {
      if (!taskmanagers.length) return empty("None has joined, so jobs will wait. Start one with ", h("code", null, "neap taskmanager --nats URL"), ".");
      return this.#fold.draw(taskmanagers, (rows) => table("Taskmanagers", columns, rows, ({ id }) => id));
    }));
  }
}
