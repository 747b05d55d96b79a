// Figures as people read them. What is unknown is a dash.

export const dash = "–";

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const known = (value) => typeof value === "number";
const two = (value) => String(value).padStart(2, "0");

export const count = (value) => (known(value) ? whole.format(value) : dash);
export const percent = (share) => (known(share) ? `${Math.round(share * 100)}%` : dash);
export const rate = (value) => (known(value) ? `${short(value)}/s` : dash);
export const plural = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

export function short(value) {
  if (!known(value)) return dash;
  return compact.format(value < 1 ? Math.round(value * 100) / 100 : value).replace("K", "k");
}

export function bytes(value) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(units.length - 1, Math.floor(Math.log2(Math.max(1, value)) / 10));
  return `${(value / 1024 ** power).toFixed(power ? 1 : 0)} ${units[power]}`;
}

export function duration(millis) {
  if (!known(millis) || millis < 0) return dash;
  if (millis < 1000) return `${Math.round(millis)} ms`;
  const seconds = Math.floor(millis / 1000);
  if (seconds < 10) return `${Math.floor(millis / 100) / 10} s`;
  if (seconds < 60) return `${seconds} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  if (seconds < 86400) return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
  return `${Math.floor(seconds / 86400)} d ${Math.floor(seconds / 3600) % 24} h`;
}

export const ago = (millis, now) => (now - millis < 1000 ? "just now" : `${duration(Math.floor((now - millis) / 1000) * 1000)} ago`);

export function timeOfDay(millis) {
  const at = new Date(millis);
  return `${two(at.getHours())}:${two(at.getMinutes())}:${two(at.getSeconds())}`;
}

/** Local time, with the date unless it is today's. */
export function clock(millis) {
  if (!(millis > 0)) return dash;
  const at = new Date(millis);
  if (at.toDateString() === new Date().toDateString()) return timeOfDay(millis);
  return `${at.getFullYear()}-${two(at.getMonth() + 1)}-${two(at.getDate())} ${timeOfDay(millis)}`;
}

/** Event time is in UTC, as a job prints it. It comes from the data, so it may be beyond the calendar. */
export function eventTime(millis) {
  if (!known(millis)) return dash;
  const at = new Date(millis);
  return Number.isNaN(at.getTime()) ? `${millis} ms` : at.toISOString().replace("T", " ").slice(0, -5);
}

/** "WaitingForResources" and "IN_PROGRESS" become "Waiting for resources" and "In progress". */
export function words(name) {
  const spaced = name.replace(/([a-z])([A-Z])/g, "$1 $2").replaceAll("_", " ").toLowerCase();
  return spaced.charAt(0).toUpperCase() + spaced.slice(1);
}

/** The API's messages are clauses. One that starts with a name, such as "top-speed: …", keeps its case. */
export function sentence(clause) {
  const text = clause.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase());
  return /[.!?]$/.test(text) ? text : `${text}.`;
}
