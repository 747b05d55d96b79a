// A text area with line numbers, and the problems that the gateway found in it.

import { h } from "../dom.js";
import { plural, sentence } from "../format.js";

// As in forms.css.
const lineHeight = 20;

/** Splits one of the gateway's reasons into its place, if it has one, and the rest. */
export function problemOf(reason) {
  const [, line, column, message] = reason.match(/^line (\d+), column (\d+): (.*)$/s) ?? [];
  return line ? { line: Number(line), column: Number(column), message } : { message: reason };
}

export function editor(text, problems, onEdit) {
  const numbers = Array.from(text.split("\n"), (_, index) => index + 1).join("\n");
  const lines = new Set(problems.map(({ line }) => line).filter(Boolean));
  const follow = ({ target }) => target.parentNode.style.setProperty("--scrolled", `${-target.scrollTop}px`);
  return h("div.editor", null,
    h("div.backdrop", { "aria-hidden": "true" },
      h("pre", null, numbers),
      [...lines].map((line) => h("mark", { key: line, "data-line": line, style: { top: `${(line - 1) * lineHeight}px` } }))),
    h("textarea", {
      id: "job-text", value: text, wrap: "off", spellcheck: "false", autocapitalize: "off", placeholder: "Paste a job here, or drop its file.",
      "aria-invalid": String(lines.size > 0), "aria-describedby": problems.length > 0 && "problems",
      oninput: (event) => onEdit(event.target.value), onscroll: follow,
    }));
}

export function problemList(problems) {
  return problems.length > 0 && h("div.callout.bad", { id: "problems", role: "alert", tabindex: -1 },
    h("h3", null, plural(problems.length, "problem")),
    h("ul", null, problems.map((problem) => h("li", null,
      problem.line && [h("button.link", { type: "button", onclick: () => goTo(problem) }, `Line ${problem.line}, column ${problem.column}`), ": "],
      problem.line ? problem.message : sentence(problem.message)))));
}

function goTo({ line, column }) {
  const area = document.getElementById("job-text");
  const lines = area.value.split("\n");
  // The gateway counts characters, and the text area counts UTF-16 units.
  const before = [...lines.slice(0, line - 1), [...(lines[line - 1] ?? "")].slice(0, column - 1).join("")].join("\n");
  area.focus();
  area.setSelectionRange(before.length, before.length);
  area.scrollTop = line * lineHeight - area.clientHeight / 2;
}
