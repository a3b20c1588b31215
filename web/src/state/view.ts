import { type Child, fill, h } from "../dom.ts";
import { clip, count, duration } from "../format.ts";
import type { PanelContext } from "../panel.ts";
import { countBelow } from "../trace/column.ts";
import { describeWait, placeOf } from "../trace/describe.ts";
import { type Snapshot, snapshotAt } from "../trace/snapshot.ts";
import type { Trace } from "../trace/trace.ts";
import { andMore, card, chip, firstOf } from "../views/parts.ts";
import { deadlockCard } from "./deadlock.ts";
import { chips, objectCards } from "./objects.ts";
import "./state.css";

const mostRows = 50;

/** Every task and shared object, as they are at the cursor. */
export function mount(root: HTMLElement, { watch }: PanelContext): void {
  watch(["cursor"], ({ trace, cursor }) => {
    const now = snapshotAt(trace, cursor);
    const deadlock = cursor === trace.steps && deadlockCard(trace);
    const cards = objectCards(trace, now, trace.endOf(cursor - 1));
    if (now.tasks.size === 0) {
      fill(
        root,
        cards.some(Boolean)
          ? h("div", { class: "cards" }, ...cards)
          : h("p", { class: "empty" }, "Tasks, locks, channels and shared values appear here."),
      );
      return;
    }
    const ready = card(
      "Ready queue",
      h("div", { class: "row" }, ...chips(trace, firstOf(now.ready, mostRows), now.ready.size, "empty")),
    );
    const timers = timersCard(trace, now, trace.timeAt(cursor));
    fill(
      root,
      h(
        "div",
        { class: "state" },
        h("div", {}, tasksCard(trace, now), timers),
        h("div", {}, deadlock || ready, ...cards),
      ),
    );
  });
}

/** Among many tasks, those that have finished are only counted. */
function tasksCard(trace: Trace, { tasks, end }: Snapshot): HTMLElement {
  const finished = tasks.size > mostRows || trace.isAsync ? countBelow(trace.indexes("end"), end) : 0;
  function* listed() {
    for (const entry of tasks) if (!finished || trace.kind(entry[1].change) !== "end") yield entry;
  }
  const rows = firstOf(listed(), mostRows).map(([id, { change, place }]) => {
    // Only a failure of the run leaves a task in the middle of its turn.
    const verdict = trace.kind(change) === "turn" ? trace.indexes("verdict")[0] : undefined;
    const [state, detail] = verdict === undefined ? stateOf(trace, change) : ["failed", ""];
    const line = trace.kind(change) === "end" ? "" : placeOf(trace, verdict ?? place);
    return h(
      "tr",
      {},
      h("th", { scope: "row" }, chip(trace, id)),
      h(
        "td",
        {},
        h("span", { class: `task-state ${state}` }, state),
        detail && h("span", { class: "hint" }, ` ${clip(detail, 200)}`),
      ),
      h("td", { class: "number hint" }, line),
    );
  });
  return card(
    "Tasks",
    h("table", { class: "data" }, h("tbody", {}, ...rows)),
    andMore(tasks.size - finished, mostRows),
    finished > 0 && h("p", { class: "hint" }, `${count(finished)} finished`),
  );
}

function stateOf(trace: Trace, change: number): [string, string] {
  const { kind, op, text, by } = trace.event(change);
  if (kind === "end") return [["done", "failed", "crashed"].includes(op) ? op : "cancelled", text];
  if (kind === "wait") return ["waiting", describeWait(trace, change)];
  if (kind === "wake") return ["ready", `woken by ${by ? trace.taskName(by) : "the clock"}`];
  return [kind === "turn" ? "running" : "ready", ""];
}

function timersCard(trace: Trace, { waiting, tasks }: Snapshot, clock: number): Child {
  if (trace.duration === 0) return false;
  const timers = [...waiting]
    .map((task) => ({ task, due: trace.due.get(tasks.get(task)?.change ?? 0) }))
    .filter(({ due }) => due > 0)
    .sort((a, b) => a.due - b.due);
  const rows = timers
    .slice(0, mostRows)
    .map(({ task, due }) =>
      h(
        "tr",
        {},
        h("th", { scope: "row" }, chip(trace, task)),
        h("td", {}, `at ${duration(due)}`),
        h("td", { class: "number hint" }, `in ${duration(Math.max(0, due - clock))}`),
      ),
    );
  return card(
    "Timers",
    h("p", {}, "The clock is at ", h("strong", {}, duration(clock)), "."),
    h("table", { class: "data" }, h("tbody", {}, ...rows)),
    andMore(timers.length, mostRows),
  );
}
