// The tracker's tables of workers and tasks.

import { type Child, h } from "../dom.ts";
import { duration } from "../format.ts";
import { andMore } from "../views/parts.ts";
import type { FaultKind } from "./faults.ts";
import { type Attempt, type Job, stateOf, type Task, type Worker } from "./job.ts";

const mostWorkers = 24;
const mostTasks = 200;

export function stateBadge(task: Task): HTMLElement {
  const state = stateOf(task);
  return badge(state, { waiting: "plain", running: "", failed: "bad", done: "good" }[state]);
}

function badge(text: string, tone: string): HTMLElement {
  return h("span", { class: `badge ${tone}` }, text);
}

function table(label: string, titles: string[], rows: Child[][], total: number): HTMLElement {
  const head = h("tr", {}, ...titles.map((title) => h("th", {}, title)));
  const body = rows.map(([name, ...cells]) =>
    h("tr", {}, h("th", { scope: "row" }, name), ...cells.map((cell) => h("td", {}, cell))),
  );
  return h(
    "div",
    { class: `ledger ${label.toLowerCase()}-ledger` },
    h("table", { class: "data", "aria-label": label }, h("thead", {}, head), h("tbody", {}, ...body)),
    andMore(total, rows.length),
  );
}

type Inflict = (worker: number, kind: FaultKind) => void;

/** Without `inflict`, the workers cannot be touched. */
export function workersTable(job: Job, now: number, inflict?: Inflict): HTMLElement {
  const rows = job.workers.slice(0, mostWorkers).map((worker, index) => {
    const quiet = now - worker.lastBeat;
    const beat = quiet > 0 ? `heartbeat ${duration(Math.ceil(quiet))} ago` : "heartbeat just now";
    return [
      `worker ${index + 1}`,
      doing(worker),
      job.silence > 0 && h("span", { class: quiet >= job.silence / 2 ? "overdue" : "hint" }, beat),
      h("span", { class: "row" }, condition(worker), ...(inflict ? faultButtons(worker, index, inflict) : [])),
    ];
  });
  return table("Workers", ["Worker", "State", "Last heartbeat", "Faults"], rows, job.workers.length);
}

function faultButtons({ slowdown }: Worker, index: number, inflict: Inflict): Child[] {
  const button = (kind: FaultKind, verb: string) => {
    const label = `${verb} worker ${index + 1}`;
    // The second click of a double click would land on whichever button has moved there.
    const onclick = ({ detail }: MouseEvent) => detail < 2 && inflict(index, kind);
    return h("button", { type: "button", class: "small", "aria-label": label, "data-key": label, onclick }, verb);
  };
  return [slowdown === 1 && button("slow", "Slow"), slowdown !== 0 && button("crash", "Kill")];
}

/** What the tracker believes. */
function doing({ silent, attempt }: Worker): string {
  return silent ? "given up" : (attempt?.task.name ?? "idle");
}

/** What is really so. */
function condition({ slowdown }: Worker): Child {
  return slowdown !== 1 && (slowdown ? badge(`${slowdown}×`, "warn") : badge("dead", "bad"));
}

export function tasksTable({ tasks }: Job): HTMLElement {
  const all = [...tasks.map, ...tasks.reduce];
  const rows = all
    .slice(0, mostTasks)
    .map((task) => [task.name, stateBadge(task), h("span", { class: "row" }, ...task.attempts.map(attemptText))]);
  return table("Tasks", ["Task", "State", "Attempts"], rows, all.length);
}

function attemptText({ worker, backup, outcome }: Attempt): HTMLElement {
  const ending = { running: "running", done: "counts", failed: "failed", lost: "lost", cancelled: "stopped" }[outcome];
  return h("span", { class: `attempt ${outcome}` }, `${backup ? "backup on " : ""}worker ${worker + 1} (${ending})`);
}
