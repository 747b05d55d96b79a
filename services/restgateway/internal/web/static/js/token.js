// The gateway's bearer token, and the form that asks for it once a request is answered 401.

import { h } from "./dom.js";
import { redrawAndFocus } from "./redraw.js";
import { recall, remember } from "./storage.js";

let prompt = null;

export const currentToken = () => recall("token");
export const needsToken = () => prompt !== null;

export function tokenRefused(sent) {
  if (prompt || sent !== currentToken()) return; // The answer is to an earlier token.
  ask(sent ?? "", sent && "The gateway refused this token.");
}

function ask(typed, problem) {
  remember("token", null);
  prompt = { typed, problem };
  redrawAndFocus("token");
}

export function tokenForm(onGiven) {
  const submit = (event) => {
    event.preventDefault();
    const token = prompt.typed.trim();
    if (!/^[ -~]+$/.test(token)) {
      prompt.problem = token ? "A browser can send only a token of printable ASCII characters." : "Enter the token.";
      redrawAndFocus("token");
      return;
    }
    remember("token", token);
    prompt = null;
    onGiven();
  };
  return h("form.card.gate", { key: "token", onsubmit: submit },
    h("h1", null, "This cluster needs a token"),
    h("p.muted", null, "It is the gateway's ", h("code", null, "--token"), ". This tab keeps it until you close it."),
    h("label.field", null, h("span", null, "Token"),
      h("input", {
        id: "token", type: "password", autocomplete: "off", value: prompt.typed, "aria-describedby": "token-problem",
        oninput: (event) => (prompt.typed = event.target.value),
      })),
    h("p.problem", { id: "token-problem", role: "alert" }, prompt.problem),
    h("button.primary", null, "Continue"));
}

export function forgetTokenButton() {
  return currentToken() && h("button.quiet", { id: "forget-token", type: "button", onclick: () => ask("", null) }, "Forget token");
}
