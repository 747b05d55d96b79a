// The pieces that the views share. A tone is one of good, warn, bad, info and idle.

import { h } from "./dom.js";
import { count, percent, sentence } from "./format.js";
import { redraw } from "./redraw.js";

export function card({ id, title, aside, stale }, ...body) {
  return h("section.card", { id, class: stale && "stale", "aria-labelledby": `${id}-title` },
    h("header", null, h("h2", { id: `${id}-title` }, title), aside && h("div.aside", null, aside)),
    body);
}

// These two follow parts.css, for what is drawn to measure.
export const isNarrow = () => matchMedia("(max-width: 720px)").matches;
export const cardWidth = (pageWidth) => pageWidth - (isNarrow() ? 26 : 42);

/** Draws a feed's last answer, or says why there has been none. */
export function whenLoaded(feed, draw) {
  if (feed.value) return draw(feed.value);
  return empty(feed.error ? `Not available. ${sentence(feed.error.message)}` : "Loading…");
}

export const empty = (...text) => h("p.empty", null, text);
export const pill = (tone, text) => h("span.pill", { class: tone }, text);

export function notFound(title, reason) {
  return h("div.card.gate", null, h("h1", null, title), h("p.muted", null, reason), h("a", { href: "#/" }, "Go to the cluster"));
}

export function stat({ id, label, value, note, stale }) {
  return h("div.stat", { id, class: stale && "stale" }, h("dt", null, label), h("dd.value", null, value), h("dd.note", null, note));
}

export function meter(share, tone) {
  return h("span.meter", { class: tone, "aria-hidden": "true" }, h("span", { style: { width: percent(Math.min(1, share ?? 0)) } }));
}

/** A column is {title, cell, class}, where cell draws it for a row. */
export function table(label, columns, rows, keyOf) {
  return h("div.scroll", null,
    h("table", { "aria-label": label },
      h("thead", null, h("tr", null, columns.map((column) => h("th", { scope: "col", class: column.class }, column.title)))),
      h("tbody", null, rows.map((row) =>
        h("tr", { key: keyOf(row) }, columns.map((column) => h("td", { class: column.class }, column.cell(row))))))));
}

/** Keeps a long list to its first rows until the reader asks for the rest. */
export class Fold {
  #open = false;
  #limit;

  constructor(limit) {
    this.#limit = limit;
  }

  draw(rows, drawRows) {
    const toggle = () => {
      this.#open = !this.#open;
      redraw();
    };
    return [
      drawRows(this.#open ? rows : rows.slice(0, this.#limit)),
      rows.length > this.#limit && h("button.quiet.more", { type: "button", "aria-expanded": String(this.#open), onclick: toggle },
        this.#open ? "Show fewer" : `Show all ${count(rows.length)}`),
    ];
  }
}

/** A labelled input that edits one property of an object. */
export function field({ id, label, hint, tag = "input", model, name, onChange, ...attributes }) {
  const edit = (event) => {
    model[name] = event.target.value;
    onChange?.();
  };
  return h("div.field", null,
    h("label", { for: id }, label),
    h(tag, { id, value: model[name], oninput: edit, spellcheck: "false", autocomplete: "off", "aria-describedby": `${id}-hint`, ...attributes }),
    h("small", { id: `${id}-hint` }, hint));
}
