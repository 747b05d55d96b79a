// The cluster: its jobs, its taskmanagers, and how many of those it needs.

import { h } from "../dom.js";
import { Feed } from "../feed.js";
import { count, dash, plural } from "../format.js";
import { stat } from "../parts.js";
import { hasEnded } from "../status.js";
import { adviceCard, adviceChange } from "./advice.js";
import { JobLists } from "./jobs.js";
import { TaskManagerList } from "./taskmanagers.js";

export function clusterView() {
  const lists = new JobLists();
  const taskManagers = new TaskManagerList();
  const advice = new Feed("advice");
  return {
    title: () => "Cluster",
    draw: () => [
      h("div.heading", null, h("h1", null, "Cluster"), h("a.button.primary", { id: "to-submit", href: "#/submit" }, "Submit a job")),
      h("dl.stats", null, jobStat(lists.feed), capacityStats(taskManagers.feed), adviceStat(advice)),
      lists.drawRunning(),
      h("div.columns", null, taskManagers.draw(), adviceCard(advice, lists.feed.value?.jobs ?? [])),
      lists.drawEnded(),
    ],
  };
}

function jobStat({ value, error }) {
  const jobs = value?.jobs;
  const failed = jobs?.filter((job) => job.state === "FAILED").length;
  return stat({
    id: "stat-jobs", label: "Running jobs", stale: error,
    value: count(jobs?.filter((job) => !hasEnded(job)).length),
    note: jobs && `${count(jobs.filter(hasEnded).length)} ended${failed ? `, of which ${count(failed)} failed` : ""}`,
  });
}

function capacityStats({ value, error }) {
  const all = value?.taskmanagers;
  const sum = (name) => all.reduce((total, taskManager) => total + taskManager[name], 0);
  const draining = all?.filter((taskManager) => taskManager.draining).length;
  return [
    stat({ id: "stat-taskmanagers", label: "Taskmanagers", stale: error, value: count(all?.length), note: all && `${draining || "none"} draining` }),
    stat({
      id: "stat-slots", label: "Slots in use", stale: error,
      value: all ? `${count(sum("slotsNumber") - sum("freeSlots"))} of ${count(sum("slotsNumber"))}` : dash,
      note: all && `${count(sum("freeSlots"))} free`,
    }),
  ];
}

function adviceStat({ value, error }) {
  return stat({
    id: "stat-advice", label: "Advised size", stale: error,
    value: value ? plural(value.taskmanagers, "taskmanager") : dash,
    note: value && adviceChange(value).toLowerCase(),
  });
}
