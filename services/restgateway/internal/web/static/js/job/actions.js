// Savepoint, stop and cancel: the buttons, and the dialog that confirms each.

import { post, request } from "../api.js";
import { h } from "../dom.js";
import { refreshFeeds } from "../feed.js";
import { sentence } from "../format.js";
import { field } from "../parts.js";
import { redraw, redrawAndFocus, redrawNow } from "../redraw.js";
import { hasEnded } from "../status.js";
import { addOutcome } from "./outcomes.js";

const kinds = {
  savepoint: {
    button: "Savepoint",
    question: "Take a savepoint of",
    effect: "The job keeps running. The savepoint stays until you delete it.",
    confirm: "Take savepoint",
    send: (job, { folder, triggerId }) => post(`jobs/${job}/savepoints`, { "target-directory": folder.trim() || null, triggerId }),
  },
  stop: {
    button: "Stop",
    question: "Stop",
    effect: "The job takes a savepoint, commits its output and ends. A new job can resume from the savepoint.",
    confirm: "Stop with a savepoint",
    send: (job, { folder, drain, triggerId }) => post(`jobs/${job}/stop`, { targetDirectory: folder.trim() || null, drain, triggerId }),
  },
  cancel: {
    button: "Cancel job",
    question: "Cancel",
    effect: "The job ends at once, with no savepoint. This cannot be undone. To resume later, stop it instead.",
    confirm: "Cancel the job",
    send: (job) => request("PATCH", `jobs/${job}?mode=cancel`),
  },
};

const dialogElement = () => document.getElementById("confirm");
const randomId = () => Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");

export class Actions {
  #job;
  #form = null;

  constructor(job) {
    this.#job = job;
  }

  drawButtons(job) {
    return !hasEnded(job) && h("div.actions", null, Object.entries(kinds).map(([kind, { button }]) =>
      h("button", { id: `ask-${kind}`, type: "button", class: kind === "cancel" && "danger", onclick: () => this.#ask(kind) }, button)));
  }

  drawDialog(job) {
    const form = this.#form;
    if (!form) return null;
    const { question, effect, confirm } = kinds[form.kind];
    return h("dialog", { key: form.triggerId, id: "confirm", "aria-labelledby": "confirm-title", "aria-describedby": "confirm-effect" },
      h("form", { onsubmit: (event) => this.#send(event, form) },
        h("h2", { id: "confirm-title" }, `${question} `, h("bdi", null, job.name), "?"),
        h("p", { id: "confirm-effect" }, effect),
        form.kind !== "cancel" && field({
          id: "folder", label: "Folder", model: form, name: "folder", hint: "A path or s3://BUCKET/PREFIX. Leave it empty for the default folder.",
        }),
        form.kind === "stop" && h("label.check", null,
          h("input", { id: "drain", type: "checkbox", checked: form.drain, onchange: (event) => (form.drain = event.target.checked) }),
          h("span", null, "Drain: close every window first. Such a savepoint is not meant to be resumed.")),
        h("p.problem", { role: "alert" }, form.problem),
        h("div.actions", null,
          h("button", { id: "go-back", type: "button", onclick: () => dialogElement().close() }, "Go back"),
          h("button.primary", { id: "go-ahead", class: form.kind === "cancel" && "danger", "aria-disabled": String(form.sending) }, confirm))));
  }

  #ask(kind) {
    // One trigger id serves every try of a dialog, so a request whose answer was lost is safe to repeat.
    this.#form = { kind, folder: "", drain: false, triggerId: randomId(), sending: false, problem: null };
    redrawNow();
    dialogElement().showModal();
  }

  async #send(event, form) {
    event.preventDefault();
    if (form.sending) return;
    Object.assign(form, { sending: true, problem: null });
    redraw();
    try {
      await kinds[form.kind].send(this.#job, form);
      this.#conclude(form, { kind: form.kind, trigger: form.triggerId, drained: form.drain });
      refreshFeeds();
    } catch (error) {
      const problem = sentence(error.status ? error.message : `${error.message}, so the request may or may not have arrived`);
      if (form === this.#form && dialogElement()?.open) Object.assign(form, { sending: false, problem });
      else this.#conclude(form, { kind: form.kind, failure: problem });
      redraw();
    }
  }

  #conclude(form, outcome) {
    if (form === this.#form) dialogElement()?.close();
    redrawAndFocus(addOutcome(this.#job, outcome));
  }
}
