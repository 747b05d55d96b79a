// Requests to the gateway. Paths are relative, so they follow the page under a proxy's prefix.

import { currentToken, tokenRefused } from "./token.js";

// A read gets twice what the gateway allows itself. A command gets more, since giving up leaves its outcome in doubt.
const readTimeout = 10_000;
const commandTimeout = 60_000;

/** A request that failed. The status is 0 if no gateway answered. */
export class ApiError extends Error {
  constructor(status, reasons) {
    super(reasons.join("; "));
    this.status = status;
    this.reasons = reasons;
  }
}

export function get(path) {
  return request("GET", path, { timeout: readTimeout });
}

export function post(path, body) {
  return request("POST", path, { body: JSON.stringify(body), type: "application/json" });
}

/** Returns the body of the answer, or throws an ApiError. */
export async function request(method, path, { body, type, timeout = commandTimeout } = {}) {
  const token = currentToken();
  const headers = { ...(type && { "Content-Type": type }), ...(token && { Authorization: `Bearer ${token}` }) };
  let response, answer;
  try {
    response = await fetch(`v1/${path}`, { method, headers, body, cache: "no-store", signal: AbortSignal.timeout(timeout) });
    answer = await response.json();
  } catch {
    // What is not JSON comes from a proxy in the gateway's place.
    const proxy = response && !response.ok ? ` (HTTP ${response.status} came in its place)` : "";
    throw new ApiError(0, [`the gateway does not answer${proxy}`]);
  }
  if (response.ok) return answer;
  if (response.status === 401) tokenRefused(token);
  throw new ApiError(response.status, Array.isArray(answer?.errors) ? answer.errors : [`the answer was HTTP ${response.status}`]);
}
