import { importsOf } from "../documents/imports.ts";
import { type Child, fill, h, prose } from "../dom.ts";
import { clip, count, duration } from "../format.ts";
import type { PanelContext } from "../panel.ts";
import type { State } from "../store.ts";
import { type Actor, actorsOf, eventName, flowName } from "../trace/actors.ts";
import { countBelow } from "../trace/column.ts";
import { placeOf } from "../trace/describe.ts";
import { phaseOf } from "../trace/options.ts";
import { type Snapshot, snapshotUpTo } from "../trace/snapshot.ts";
import { describeStop, endAt, firstStopOf, queuedAt, stopAt } from "../trace/stops.ts";
import type { Trace } from "../trace/trace.ts";
import { andMore, card, firstOf, tinted } from "../views/parts.ts";
import "./loop.css";

const mostRows = 30;
const moduleOrder =
  "This file is a module, so its promises go before its `nextTick`, as in Node. A script, which has no `import`, " +
  "`export` or top-level `await`, has them the other way round.";

/** What runs at the debugger's position, and what waits: microtasks, timers, calls and awaits. */
export function mount(root: HTMLElement, context: PanelContext): void {
  const { store } = context;
  const step = (label: string, by: number) =>
    h("button", { type: "button", class: "small", onclick: () => store.seekStop(stopAt(store.state) + by) }, label);
  const [back, forward] = [step("◂ Back", -1), step("Next microtask ▸", 1)];
  const restart = h(
    "button",
    { type: "button", class: "quiet small", onclick: () => store.seekStop(0) },
    "From the top",
  );
  const [position, body] = [h("span", { class: "hint push" }), h("div", { class: "loop" })];
  root.append(h("div", { class: "row loop-head" }, back, forward, restart, position), body);

  /** The imported files, which are fetched when a line of one is first shown. */
  let imports: { trace?: Trace; files: Record<string, string> } = { files: {} };
  const sourceOf = (state: State, file: string) => {
    if (file && imports.trace !== state.trace && !state.stale) {
      const fetched = { trace: state.trace, files: {} };
      imports = fetched;
      // Without them, the line's number is still shown.
      importsOf(context).then(
        (files) => Object.assign(fetched, { files }) && draw(store.state),
        () => {},
      );
    }
    return file ? imports.files[file] : state.trace.header.source;
  };

  function draw(state: State): void {
    const { trace } = state;
    if (!trace.isAsync) return;
    const [stop, now] = [stopAt(state), snapshotUpTo(trace, endAt(state))];
    // Not `disabled`, which would take the focus from a button that is being pressed again and again.
    back.ariaDisabled = String(stop <= 0);
    forward.ariaDisabled = String(stop >= trace.stops.length - 1);
    const clock = trace.at.get(trace.stops[stop] ?? 0);
    position.textContent = `step ${count(stop)} of ${count(trace.stops.length - 1)}, at ${duration(clock)}`;
    fill(
      body,
      runningCard(trace, state.stop ?? firstStopOf(trace, state.cursor), (file) => sourceOf(state, file)),
      microtasksCard(trace, stop),
      timersCard(trace, now),
      callsCard(trace, now),
      awaitsCard(trace, now),
    );
  }
  context.watch(["cursor", "stale"], draw);
}

function entry(trace: Trace, actor: Actor | undefined, text: string, place: number, note?: string): HTMLElement {
  return h(
    "li",
    {},
    actor && tinted(actor),
    h("span", { class: "what" }, clip(text, 120), note && h("span", { class: "hint" }, ` ${note}`)),
    h("span", { class: "hint" }, placeOf(trace, place)),
  );
}

function list(title: string, entries: Child[], total = entries.length): HTMLElement {
  const content = total ? h("ol", {}, ...entries) : h("p", { class: "hint" }, "none");
  return card(title, content, andMore(total, entries.length));
}

function runningCard(trace: Trace, stop: number, sourceOf: (file: string) => string | undefined): HTMLElement {
  const { what, kind, actor, place } = describeStop(trace, stop);
  const line = trace.line.get(place) && sourceOf(trace.file.get(place))?.split("\n")[trace.line.get(place) - 1];
  const running = card(
    `Running: ${kind}`,
    h("ol", {}, entry(trace, actor, what, place)),
    Boolean(line) && h("code", { class: "source-line" }, clip(String(line).trim(), 200)),
  );
  running.classList.add("running-now");
  return running;
}

function microtasksCard(trace: Trace, stop: number): HTMLElement {
  const queue = queuedAt(trace, stop, mostRows).map((queued) => describeStop(trace, queued));
  const entries = queue.map(({ what, actor, place }) => entry(trace, actor, what, place));
  const shown = list("Microtasks", entries);
  const isTick = ({ place }: { place: number }) => trace.op.get(place) === "nextTick";
  if (stop === 0 && queue.findIndex(isTick) > 0) shown.append(h("p", { class: "hint" }, ...prose(moduleOrder)));
  return shown;
}

/** A timer is listed until its callback runs. The clock wakes it at the end of the step before. */
function timersCard(trace: Trace, { waiting, ready, tasks }: Snapshot): HTMLElement {
  const latestWait = (task: number) => {
    const change = tasks.get(task)?.change ?? 0;
    const changes = trace.tasks.get(task)?.changes ?? [];
    return trace.kind(change) === "wake" ? (changes[countBelow(changes, change) - 1] ?? change) : change;
  };
  const waits = [...ready, ...waiting]
    .map((task) => trace.event(latestWait(task)))
    .filter(({ text }) => text === "the clock");
  const entries = firstOf(
    waits.sort((a, b) => a.due - b.due),
    mostRows,
  ).map(({ task, flow, index, due }) => {
    const isTimer = trace.roleOf(task) === "timer";
    const actor = isTimer ? actorsOf(trace).callerOf(task) : actorsOf(trace).of(task, flow);
    return entry(trace, actor, isTimer ? trace.taskName(task) : "sleep", index, `due at ${duration(due)}`);
  });
  return list("Timers", entries, waits.length);
}

const phases = { call: "on its way", served: "being served", reply: "reply on its way" };

function callsCard(trace: Trace, now: Snapshot): HTMLElement {
  const entries = firstOf(now.calls, mostRows).map((task) => {
    const phase = phases[phaseOf(trace, now, task) ?? "call"];
    return entry(trace, actorsOf(trace).callerOf(task), eventName(trace, task), trace.spawnOf(task), phase);
  });
  return list("Calls under way", entries, now.calls.size);
}

function awaitsCard(trace: Trace, { awaits }: Snapshot): HTMLElement {
  const entries = firstOf(awaits.values(), mostRows).map((index) => {
    const [task, flow] = [trace.task.get(index), trace.flow.get(index)];
    const name = flow ? `in ${flowName(trace, trace.indexes("begin")[flow - 1] ?? 0)}` : "at the top level";
    return entry(trace, actorsOf(trace).of(task, flow), name, index);
  });
  return list("Awaiting", entries, awaits.size);
}
