// Shows the view that the URL's fragment names. A view is an object with title() and draw(), and starts its own feeds.

import { clusterView } from "./cluster/view.js";
import { render } from "./dom.js";
import { refreshFeeds, stopFeeds } from "./feed.js";
import { jobView } from "./job/view.js";
import { connectionLight, outageBanner } from "./outage.js";
import { notFound } from "./parts.js";
import { onRedraw, redraw, redrawAndFocus, redrawNow } from "./redraw.js";
import { submitView } from "./submit/view.js";
import { forgetTokenButton, needsToken, tokenForm } from "./token.js";

const main = document.getElementById("main");
let view;

function open() {
  stopFeeds();
  const [path, query] = location.hash.replace(/^#\/?/, "").split("?");
  const job = path.match(/^jobs\/([0-9a-f]{32})$/i);
  if (job) view = jobView(job[1].toLowerCase());
  else if (path === "submit") view = submitView(new URLSearchParams(query));
  else if (path === "") view = clusterView();
  else view = { title: () => "Not found", draw: () => notFound("There is no such page", "Check the address.") };

  for (const link of document.querySelectorAll(".bar nav a")) {
    link.setAttribute("aria-current", link.getAttribute("href") === `#/${path}` ? "page" : "false");
  }
  render(main); // No element passes from one view to the next.
}

function tokenGiven() {
  refreshFeeds();
  redrawAndFocus("main");
}

onRedraw(() => {
  document.title = `${view.title()} · Neap`;
  render(document.getElementById("session"), !needsToken() && connectionLight(), forgetTokenButton());
  render(document.getElementById("outage"), !needsToken() && outageBanner());
  render(main, needsToken() ? tokenForm(tokenGiven) : view.draw(main.clientWidth));
});

addEventListener("hashchange", () => {
  open();
  redrawAndFocus("main");
  scrollTo(0, 0);
});
addEventListener("resize", redraw);
document.addEventListener("visibilitychange", () => document.hidden || refreshFeeds());
document.querySelector(".skip").addEventListener("click", (event) => {
  event.preventDefault(); // The fragment belongs to the views.
  main.focus();
});

open();
redrawNow();
