// The form that submits a job. What was typed outlasts an error, another view and a reload.
// It outlasts a job's acceptance too, since the job may fail at once and need a correction.

import { request } from "../api.js";
import { h } from "../dom.js";
import { Feed } from "../feed.js";
import { plural, sentence } from "../format.js";
import { addOutcome } from "../job/outcomes.js";
import { field } from "../parts.js";
import { redraw, redrawAndFocus } from "../redraw.js";
import { recall, remember } from "../storage.js";
import { Artifacts } from "./artifacts.js";
import { editor, problemList, problemOf } from "./editor.js";
import { parametersUsed, settingsOf } from "./settings.js";

// The editor would hang on a data file that was chosen by mistake. The gateway's own limit is lower.
const largestFile = 8 << 20;
const blank = { text: "", params: "", config: "", from: "", dropState: "" };

const draft = { ...blank, ...recall("draft") };
let artifacts = new Artifacts();
let problems = [];
/** What a submission is doing, while there is one. */
let step = null;

export function submitView(query) {
  if (query.has("from")) {
    edit({ from: query.get("from") });
    history.replaceState(null, "", "#/submit"); // Or a reload would undo a later edit.
  }
  new Feed("overview", { interval: 5000 }); // It finds out about an outage or a token before the job is typed.
  return { title: () => "Submit a job", draw };
}

function edit(changes) {
  remember("draft", Object.assign(draft, changes));
  redraw();
}

function draw() {
  const setting = (name, attributes) => field({ id: name, name, model: draft, onChange: edit, ...attributes });
  const used = parametersUsed(draft.text);
  return [
    h("div.heading", null, h("h1", null, "Submit a job")),
    h("form.submit", { onsubmit: submit, onkeydown: (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && submit(event) },
      h("section.card", { ondragover: (event) => hasFiles(event) && event.preventDefault(), ondrop: drop },
        h("header", null,
          h("h2", null, h("label", { for: "job-text" }, "Job, in YAML or JSON")),
          h("div.aside", null,
            draft.text.trim()
              ? h("button.quiet", { key: "clear", id: "clear", type: "button", onclick: clear }, "Clear")
              : h("button.quiet", { key: "example", id: "use-example", type: "button", onclick: useExample }, "Use an example"),
            h("label.button", null, "Choose a file",
              h("input.unseen", { id: "job-file", type: "file", accept: ".yaml,.yml,.json", onchange: choose })))),
        problemList(problems),
        editor(draft.text, problems, (text) => edit({ text }))),
      h("section.card", null,
        setting("params", {
          label: "Parameters", tag: "textarea", rows: 3, placeholder: "name=value",
          hint: `One on each line.${used.length ? ` This job uses ${used.join(", ")}.` : ""}`,
        }),
        setting("config", { label: "Config", tag: "textarea", rows: 2, placeholder: "key=value", hint: "One on each line. They override the file's." }),
        setting("from", { label: "Resume from", hint: "A savepoint or a checkpoint folder. Leave it empty to start afresh." }),
        draft.from.trim() && setting("dropState", { label: "Leave state behind", hint: "Ids of vertices, with commas between them." }),
        artifacts.draw(draft.text),
        h("button.primary", { id: "submit-job", "aria-disabled": String(step !== null) }, step ?? "Submit job"))),
  ];
}

const hasFiles = (event) => event.dataTransfer.types.includes("Files");

function drop(event) {
  if (!hasFiles(event)) return;
  event.preventDefault();
  load(event.dataTransfer.files[0]);
}

async function choose({ target }) {
  if (target.files.length) await load(target.files[0]);
  target.value = ""; // So that the same file can be chosen again once it is corrected.
}

async function load(file) {
  if (file.size > largestFile) return refuse([`${file.name} has ${plural(file.size, "byte")}, which is too large for a job file`]);
  try {
    replaceText(new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer()));
  } catch {
    refuse([`${file.name} cannot be read as UTF-8 text; choose a YAML or JSON file`]);
  }
}

async function useExample() {
  const response = await fetch("ui/example.yaml").catch(() => null);
  if (response?.ok) replaceText(await response.text());
  else refuse(["the example cannot be loaded, since the gateway does not answer"]);
}

function clear() {
  artifacts = new Artifacts();
  edit(blank);
  replaceText("");
}

function replaceText(text) {
  problems = [];
  edit({ text: text.replace(/\r\n?/g, "\n") }); // As the text area will have it.
  redrawAndFocus("job-text");
}

function refuse(reasons) {
  problems = reasons.map(problemOf);
  redrawAndFocus("problems");
}

async function submit(event) {
  event.preventDefault();
  if (step) return;
  const { query, mistakes } = settingsOf(draft);
  if (!draft.text.trim()) mistakes.unshift("there is no job yet; paste one, or choose a file");
  if (mistakes.length) return refuse(mistakes);

  const text = draft.text;
  const show = (doing) => {
    step = doing;
    redraw();
  };
  let sent = false;
  try {
    show("Submitting…");
    for (const [name, digest] of await artifacts.upload(text, show)) query.set(`artifact.${name}`, digest);
    show("Submitting…");
    sent = true;
    const { jobid, warning } = await request("POST", `jobs?${query}`, { body: text, type: "application/yaml" });
    if (warning) addOutcome(jobid, { kind: "warning", message: warning });
    problems = [];
    location.hash = `#/jobs/${jobid}`;
  } catch (error) {
    const inDoubt = sent && error.status === 0;
    if (error.status === 401) refuse(["the job was not submitted, since the gateway asked for a token; submit it again"]);
    else if (inDoubt) refuse([`${sentence(error.message)} The job may still have been stored: look at the cluster before you submit it again.`]);
    else refuse(artifacts.explain(error.reasons ?? [error.message]));
  } finally {
    show(null);
  }
}
