import type { App } from "../app.ts";
import { taskStyle } from "../colors.ts";
import { type Child, fill, h, refill } from "../dom.ts";
import { clip, count } from "../format.ts";
import type { State } from "../store.ts";
import { describeStep } from "../trace/describe.ts";
import { snapshotAt } from "../trace/snapshot.ts";
import { chip, firstOf } from "./parts.ts";

const mostButtons = 8;
const mostOptions = 1000;

/** Under the timeline: what the selected turn did, and "You are the scheduler", a button for each ready task. */
export function picker({ store, runner }: App): HTMLElement {
  const told = h("p", { class: "told" });
  const choices = h("div", { class: "choices", role: "group", "aria-label": "You are the scheduler" });
  // Picks wait for each other, so that quick clicks are each one turn.
  let picking = Promise.resolve();
  const pick = (task: number) => {
    picking = picking.then(async () => {
      const { trace, cursor, stale } = store.state;
      if (!stale && cursor < trace.turns && snapshotAt(trace, cursor).ready.has(task)) await runner.steer(task);
    });
  };

  store.watch(["cursor", "stale", "unstarted"], (state) => {
    fill(told, ...narration(state));
    refill(choices, offer(state));
  });
  return h("div", { class: "picker" }, told, choices);

  function offer({ trace, cursor, result, unstarted }: State): Child[] {
    if (!result?.replay || unstarted || trace.turns === 0) return [];
    if (cursor === trace.turns) {
      return [
        h(
          "button",
          { type: "button", class: "small", "data-key": "start", onclick: () => store.seek(0) },
          "Be the scheduler",
        ),
      ];
    }
    const ready = firstOf(snapshotAt(trace, cursor).ready, mostOptions);
    const planned = trace.task.get(trace.endOf(cursor));
    const button = (task: number) =>
      h(
        "button",
        {
          type: "button",
          class: task === planned ? "chip planned" : "chip",
          style: taskStyle(task),
          "data-key": task,
          onclick: () => pick(task),
        },
        clip(trace.taskName(task), 24),
      );
    // In a fixed order, so that a button stays under the pointer from one turn to the next.
    const first = ready.slice(0, mostButtons).sort((a, b) => a - b);
    const others = ready.slice(mostButtons).map((task) => h("option", { value: task }, trace.taskName(task)));
    const more = h(
      "select",
      { "aria-label": "Other ready tasks", onchange: () => pick(Number(more.value)) },
      h("option", {}, "more…"),
      ...others,
    );
    return [
      h("span", { class: "hint" }, `Give turn ${count(cursor + 1)} to`),
      ...first.map(button),
      others.length > 0 && more,
    ];
  }
}

function narration({ trace, cursor, selected }: State): Child[] {
  if (cursor === 0 || !selected) return [legend(trace.turns > 0)];
  const { task, action, line } = describeStep(trace, cursor);
  return [
    task > 0 && chip(trace, task),
    h("code", {}, clip(action, 120)),
    line > 0 && h("span", { class: "hint" }, `line ${line}`),
  ];
}

function legend(withTasks: boolean): Child {
  const keys = ["running", "ready", "waiting", "starts", "wakes", "sends"];
  return withTasks && h("span", { class: "legend" }, ...keys.map((key) => h("span", { class: key }, key)));
}
