import type { Job } from "../api.ts";
import { taskStyle } from "../colors.ts";
import { fill, h } from "../dom.ts";
import { count, duration } from "../format.ts";
import type { PanelContext } from "../panel.ts";
import type { Trace } from "../trace/trace.ts";
import { andMore, chip } from "../views/parts.ts";
import "./processor.css";

const mostRows = 200;
const figures = [
  ["turnaround", "Turnaround", "from arrival to the end"],
  ["waiting", "Waiting", "ready, but without a core"],
  ["response", "Response", "until it first gets a core"],
] as const;

/** Each task's times on the simulated processor, and their means. */
export function mount(root: HTMLElement, { watch }: PanelContext): void {
  watch(["result"], ({ result, trace }) => {
    const { jobs = [], processor } = result ?? {};
    if (!processor) return;
    const means = figures.map(([key, title, meaning]) =>
      h(
        "div",
        { class: "card" },
        h("dt", {}, `Mean ${title.toLowerCase()}`),
        h("dd", {}, duration(processor.mean[key])),
        h("dd", { class: "hint" }, meaning),
      ),
    );
    fill(
      root,
      h("dl", { class: "means" }, ...means),
      table(trace, jobs),
      andMore(processor.tasks, Math.min(jobs.length, mostRows)),
    );
  });
}

function table(trace: Trace, jobs: Job[]): HTMLElement {
  const longest = jobs.reduce((most, job) => Math.max(most, job.turnaround), 0) || 1;
  const share = (ms: number, kind: string) => h("i", { class: kind, style: `width: ${(100 * ms) / longest}%` });
  const rows = jobs
    .slice(0, mostRows)
    .map((job) =>
      h(
        "tr",
        {},
        h("th", { scope: "row" }, chip(trace, job.task)),
        ...[job.work, ...figures.map(([key]) => job[key])].map((ms) => h("td", { class: "number" }, count(ms))),
        h(
          "td",
          { class: "shares", style: taskStyle(job.task) },
          h("div", {}, share(job.waiting, "waited"), share(job.work, "worked")),
        ),
      ),
    );
  const titles = ["Work", ...figures.map(([, title]) => title)].map((title) => h("th", { class: "number" }, title));
  const head = h("tr", {}, h("th", {}, "Task (ms)"), ...titles, h("th", { class: "shares" }, "Waiting and work"));
  return h("table", { class: "data" }, h("thead", {}, head), h("tbody", {}, ...rows));
}
