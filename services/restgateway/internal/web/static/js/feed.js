// A feed polls one route. It keeps the last answer through a failure, and never has two requests out,
// so a slow route holds up no other. It rests while the tab is hidden or a token is being asked for.

import { get } from "./api.js";
import { redraw } from "./redraw.js";
import { needsToken } from "./token.js";

const running = new Set();

export class Feed {
  /** The last answer, and when it came. */
  value = null;
  updatedAt = null;
  /** Why the latest request failed, if it did. */
  error = null;

  #path;
  #interval;
  #onValue;
  #timer;
  #busy = false;
  #again = false;

  /** The path may be a function, which is asked before each request. */
  constructor(path, { interval = 2000, onValue } = {}) {
    this.#path = typeof path === "function" ? path : () => path;
    this.#interval = interval;
    this.#onValue = onValue;
    running.add(this);
    this.refresh();
  }

  async refresh() {
    clearTimeout(this.#timer);
    this.#again = this.#busy;
    if (this.#busy || !running.has(this) || needsToken()) return;
    this.#busy = true;
    try {
      this.value = await get(this.#path());
      this.updatedAt = Date.now();
      this.error = null;
    } catch (error) {
      if (error.status !== 401) this.error = error;
    }
    this.#busy = false;
    if (!running.has(this)) return;
    if (this.value && !this.error) this.#onValue?.(this.value);
    redraw();
    this.#timer = setTimeout(() => document.hidden || this.refresh(), this.#again ? 0 : this.#interval);
  }

  stop() {
    clearTimeout(this.#timer);
    running.delete(this);
  }
}

export const runningFeeds = () => [...running];

export function refreshFeeds() {
  for (const feed of running) feed.refresh();
}

export function stopFeeds() {
  for (const feed of running) feed.stop();
}
