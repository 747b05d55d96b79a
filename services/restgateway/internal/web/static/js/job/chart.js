// Throughput, backlog and parallelism over time, with each rescale marked. The pointer or the arrow keys read one moment.

import { h } from "../dom.js";
import { Feed } from "../feed.js";
import { count, rate, short, timeOfDay } from "../format.js";
import { card, empty, whenLoaded } from "../parts.js";
import { redraw } from "../redraw.js";
import { hasEnded } from "../status.js";
import { drawPlot, plotFrame } from "./plot.js";

const longestSpan = 3600;
const spans = [[300, "5 min"], [900, "15 min"], [longestSpan, "1 h"]];
// A young job's chart starts with the job, and is never shorter than this.
const shortestChart = 30_000;

const lanes = [
  {
    title: "Records a second",
    height: 120,
    series: [{ name: "read-rate", label: "Read", format: rate }, { name: "write-rate", label: "Written", format: rate }],
  },
  { title: "Backlog", height: 64, series: [{ name: "backlog", label: "Backlog", format: short }] },
  { title: "Parallelism", height: 36, series: [{ name: "parallelism", label: "Parallelism", format: count, stepped: true }] },
];

export class Chart {
  #span = spans[0][0];
  /** The time that is being read, or null for the latest. */
  #cursor = null;

  constructor(id, detail) {
    // An ended job's chart stops at its end, which may be further back than the span.
    const span = () => (detail.value && !hasEnded(detail.value) ? this.#span : longestSpan);
    this.feed = new Feed(() => `jobs/${id}/activity?span=${span()}`);
  }

  draw(job, rescales, pageWidth) {
    const heading = { id: "chart", title: "Throughput and backlog", aside: this.#spanButtons(), stale: this.feed.error };
    return card(heading, whenLoaded(this.feed, ({ now, timeline }) => {
      const end = hasEnded(job) ? job["end-time"] : now;
      const from = Math.max(end - this.#span * 1000, job["start-time"]);
      const points = timeline.filter(({ time }) => time >= from);
      if (!points.length) return empty(hasEnded(job) ? "There are no figures. The job ran too briefly to be measured, or ended too long ago." : "There are no figures yet. They come while tasks run.");

      const shown = lanes.filter((lane) => points.some((point) => point[lane.series[0].name] !== undefined));
      const frame = plotFrame(shown, from, Math.max(end, points.at(-1).time, from + shortestChart), pageWidth);
      const read = this.#cursor === null ? points.at(-1) : nearest(points, this.#cursor);
      const figures = shown.flatMap((lane) => lane.series).map((series) => ({ ...series, text: series.format(read[series.name]) }));
      return [
        h("p.legend", null,
          figures.map(({ name, label, text }) => h("span", { key: name, class: name }, `${label} `, h("strong", null, text))),
          h("time.muted", null, `at ${timeOfDay(read.time)}`)),
        h("div.plot", {
          id: "plot", tabindex: 0, role: "slider", "aria-label": "The moment that the chart is read at",
          "aria-valuemin": 0, "aria-valuemax": points.length - 1, "aria-valuenow": points.indexOf(read),
          "aria-valuetext": [timeOfDay(read.time), ...figures.map(({ label, text }) => `${label} ${text}`)].join(", "),
          onpointermove: (event) => this.#read(frame.timeAt(event.clientX - event.currentTarget.getBoundingClientRect().left)),
          onpointerleave: () => this.#read(null),
          onblur: () => this.#read(null),
          onkeydown: (event) => this.#step(event, points),
        }, drawPlot(frame, { points, rescales, now, cursor: this.#cursor !== null && read })),
      ];
    }));
  }

  #spanButtons() {
    const choose = (span) => {
      this.#span = span;
      this.feed.refresh();
      redraw();
    };
    return h("div.segments", { role: "group", "aria-label": "Time span" }, spans.map(([span, label]) =>
      h("button", { type: "button", "aria-pressed": String(span === this.#span), onclick: () => choose(span) }, label)));
  }

  #read(time) {
    this.#cursor = time;
    redraw();
  }

  #step(event, points) {
    const move = { ArrowLeft: -1, ArrowRight: 1, PageDown: -30, PageUp: 30, Home: -Infinity, End: Infinity }[event.key];
    if (!move || event.altKey || event.metaKey) return;
    event.preventDefault();
    const index = points.indexOf(nearest(points, this.#cursor ?? points.at(-1).time)) + move;
    this.#read(points[Math.max(0, Math.min(points.length - 1, index))].time);
  }
}

function nearest(points, time) {
  return points.reduce((best, point) => (Math.abs(point.time - time) < Math.abs(best.time - time) ? point : best));
}
