// The picture of the flow: maps on the left, the shuffle between, reduces on the right.

import { taskStyle } from "../colors.ts";
import { type Child, h, svg } from "../dom.ts";
import { count, plural } from "../format.ts";
import { andMore } from "../views/parts.ts";
import { type Job, type Sample, stateOf, type Task } from "./job.ts";
import { stateBadge } from "./tables.ts";

const mostTasks = 16;

/** `rows` is how many lines or keys each stage of a task shows. */
export function flow(job: Job, rows: number): HTMLElement {
  const maps = job.tasks.map.slice(0, mostTasks);
  const reduces = job.tasks.reduce.slice(0, mostTasks);
  // A reduce is as tall as several maps, each of which has two more rows for its name and totals.
  const reduceRows = Math.max(rows, Math.floor(((rows + 2) * maps.length) / reduces.length) - 2);
  const titles = (...names: string[]) =>
    h("div", { class: "stages titles" }, ...names.map((name) => h("h3", { class: "heading" }, name)));
  return h(
    "div",
    { class: "flow" },
    h(
      "div",
      { class: "side" },
      titles("Split", "Map emits", "Map sends"),
      cards(maps.map((task) => mapCard(task, rows))),
    ),
    h("div", { class: "shuffle" }, titles("Shuffle"), links(maps, reduces.length)),
    h(
      "div",
      { class: "side" },
      titles("By key", "Result"),
      cards(reduces.map((task, index) => reduceCard(task, index, reduceRows))),
    ),
    h("p", {}, andMore(job.tasks.map.length + job.tasks.reduce.length, maps.length + reduces.length)),
  );
}

function cards(all: HTMLElement[]): HTMLElement {
  return h("div", { class: "tasks" }, ...all);
}

function mapCard(task: Task, rows: number): HTMLElement {
  const { counters, lines = [], before, after = [] } = task;
  const begun = stateOf(task) !== "waiting";
  const toReducers = after.map((sample, reducer) => groups(sample, reducer));
  return card(
    task,
    h("span", { class: "hint place" }, task.place),
    stage(
      lines.map((line) => h("li", { title: line }, line || " ")),
      rows,
      counters && plural(counters.records ?? 0, "record"),
    ),
    stage(begun ? groups(before) : [], rows, counters && plural(counters.emitted ?? 0, "pair")),
    stage(counters ? interleave(toReducers) : [], rows, counters && plural(counters.shuffled ?? 0, "pair")),
  );
}

function reduceCard(task: Task, index: number, rows: number): HTMLElement {
  const { counters, before, after } = task;
  const begun = stateOf(task) !== "waiting";
  const given = before
    ? `${plural(before.keys, "key")}, ${plural(before.pairs, "value")}`
    : counters && plural(counters.keys ?? 0, "key");
  const element = card(
    task,
    undefined,
    stage(begun ? groups(before) : [], rows, begun && given),
    stage(counters ? groups(after?.[0]) : [], rows, counters && plural(counters.results ?? 0, "result")),
  );
  element.setAttribute("style", taskStyle(index + 1));
  return element;
}

function card(task: Task, detail: Child, ...stages: HTMLElement[]): HTMLElement {
  const attempts = task.attempts.filter(({ outcome }) => outcome === "running" || outcome === "done");
  const workers = attempts.length > 0 && `worker ${attempts.map(({ worker }) => worker + 1).join(" and ")}`;
  return h(
    "article",
    { class: `task ${task.phase} ${stateOf(task)}`, "aria-label": task.name },
    h("header", {}, h("b", {}, task.name), detail, h("span", { class: "hint push" }, workers), stateBadge(task)),
    h("div", { class: "stages" }, ...stages),
  );
}

function stage(items: HTMLElement[], rows: number, total: Child): HTMLElement {
  return h("div", {}, h("ul", {}, ...items.slice(0, rows)), h("p", { class: "hint" }, total));
}

/** A row for each key. With `reducer`, it is marked as bound for that one. */
function groups(sample: Sample | undefined, reducer?: number): HTMLElement[] {
  return (sample?.groups ?? []).map(({ key, values, count: all }) => {
    const shown = values.join(", ") + (all > values.length ? `, … (${count(all)})` : "");
    const mark = reducer !== undefined && h("i", { style: taskStyle(reducer + 1) }, reducer + 1);
    return h("li", { title: `${key}: ${shown}` }, mark, h("b", {}, key || '""'), " ", shown);
  });
}

/** Takes from each list in turn, so that a short column still shows every reducer. */
function interleave<T>(lists: T[][]): T[] {
  const longest = Math.max(0, ...lists.map((list) => list.length));
  return Array.from({ length: longest }, (_, row) => lists.flatMap((list) => list[row] ?? [])).flat();
}

/** A curve from each finished map to each reducer, as thick as what it sends there. */
function links(maps: Task[], reducers: number): SVGElement {
  const heaviest = Math.max(1, ...maps.flatMap(({ sent }) => sent ?? []));
  const curves = maps.flatMap(({ sent = [] }, map) =>
    sent.slice(0, reducers).map((bytes, reducer) => {
      const from = (map + 0.5) / maps.length;
      const to = (reducer + 0.5) / reducers;
      const attributes = { d: `M0 ${from}C.5 ${from} .5 ${to} 1 ${to}`, "stroke-width": 1 + (5 * bytes) / heaviest };
      return bytes > 0 && svg("path", { ...attributes, style: taskStyle(reducer + 1) });
    }),
  );
  return svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": "true" }, ...curves);
}
