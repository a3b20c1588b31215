import type { App } from "../app.ts";
import { taskStyle } from "../colors.ts";
import { type Child, fill, h, refill } from "../dom.ts";
import { clip, count } from "../format.ts";
import type { State } from "../store.ts";
import { describeStep, placeOf } from "../trace/describe.ts";
import { earlyTasks, optionOf, risksOf, type TurnOption } from "../trace/options.ts";
import { snapshotAt } from "../trace/snapshot.ts";
import { describeStop, firstStopOf } from "../trace/stops.ts";
import type { Trace } from "../trace/trace.ts";
import { chip, firstOf, tinted } from "./parts.ts";

const mostButtons = 8;
const mostOptions = 1000;

/** Under the timeline: what the selected turn did, and "You are the scheduler", a button for each ready task. */
export function picker({ store, runner }: App): HTMLElement {
  const told = h("p", { class: "told" });
  const choices = h("div", { class: "choices", role: "group", "aria-label": "You are the scheduler" });
  // Picks wait for each other, so that quick clicks are each one turn.
  let picking = Promise.resolve();
  const pick = (task: number, fault = false) => {
    picking = picking.then(async () => {
      const { trace, cursor, stale } = store.state;
      if (!stale && cursor < trace.turns && candidates(trace, cursor).includes(task)) await runner.steer(task, fault);
    });
  };

  store.watch(["cursor", "stale", "unstarted"], (state) => {
    fill(told, ...narration(state));
    refill(choices, [...offerFaults(state), ...offer(state)]);
  });
  return h("div", { class: "picker" }, told, choices);

  function offerFaults({ trace, cursor, result, stale }: State): Child[] {
    const risks = result?.replay && !stale ? risksOf(trace, cursor).slice(0, mostButtons) : [];
    const buttons = risks.map(({ label, steer }) =>
      h(
        "button",
        { type: "button", class: "quiet small", "data-key": label, onclick: () => void runner.redo(steer) },
        clip(label, 24),
      ),
    );
    return [risks.length > 0 && h("span", { class: "hint" }, `In turn ${count(cursor)}`), ...buttons];
  }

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
    const ready = candidates(trace, cursor).map((task) => optionOf(trace, snapshotAt(trace, cursor), task));
    const planned = trace.task.get(trace.endOf(cursor));
    const button = ({ task, label, tint, mayFail }: TurnOption): Child[] => [
      h(
        "button",
        {
          type: "button",
          class: task === planned ? "chip planned" : "chip",
          style: taskStyle(tint),
          "data-key": task,
          onclick: () => pick(task),
        },
        clip(label, trace.isAsync ? 36 : 24),
      ),
      mayFail &&
        h(
          "button",
          {
            type: "button",
            class: "quiet small",
            "aria-label": `Lose ${label}`,
            "data-key": `lose ${task}`,
            onclick: () => pick(task, true),
          },
          "lose it",
        ),
    ];
    // In a fixed order, so that a button stays under the pointer from one turn to the next.
    const first = ready.slice(0, mostButtons).sort((a, b) => a.task - b.task);
    const others = ready.slice(mostButtons).map(({ task, label }) => h("option", { value: task }, label));
    const more = h(
      "select",
      { "aria-label": "Other ready tasks", onchange: () => pick(Number(more.value)) },
      h("option", {}, "more…"),
      ...others,
    );
    return [
      h("span", { class: "hint" }, `Give turn ${count(cursor + 1)} to`),
      ...first.flatMap(button),
      others.length > 0 && more,
    ];
  }
}

function candidates(trace: Trace, cursor: number): number[] {
  const now = snapshotAt(trace, cursor);
  return [...earlyTasks(trace, now, cursor), ...firstOf(now.ready, mostOptions)];
}

function narration({ trace, cursor, stop, selected }: State): Child[] {
  if ((cursor === 0 && stop === undefined) || !selected) return [legend(trace)];
  const told = (who: Child, action: string, place: string): Child[] => [
    who,
    h("code", {}, clip(action, 120)),
    place && h("span", { class: "hint" }, place),
  ];
  if (trace.isAsync) {
    const { actor, what, place } = describeStop(trace, stop ?? firstStopOf(trace, cursor));
    return told(actor && tinted(actor), what, placeOf(trace, place));
  }
  const { task, action, place } = describeStep(trace, cursor);
  return told(task > 0 && chip(trace, task), action, place);
}

function legend({ turns, isAsync, onServices }: Trace): Child {
  const keys = isAsync
    ? { running: "runs", waiting: "waits", sends: "call", wakes: "reply" }
    : { running: "running", ready: "ready", waiting: "waiting", starts: "starts", wakes: "wakes", sends: "sends" };
  const statementKeys = { running: "statement", transaction: "transaction", blocked: "waits for a lock" };
  const entries = Object.entries(onServices ? statementKeys : keys).map(([key, word]) =>
    h("span", { class: key }, word),
  );
  return turns > 0 && h("span", { class: "legend" }, ...entries);
}
