import { taskStyle } from "../colors.ts";
import { fill, h } from "../dom.ts";
import { clip, count, plural } from "../format.ts";
import { fade } from "../inputs.ts";
import type { State, Store } from "../store.ts";
import { actorsOf } from "../trace/actors.ts";
import { countBelow } from "../trace/column.ts";
import { endAt } from "../trace/stops.ts";
import type { Trace } from "../trace/trace.ts";

/** The log holds this many of the printed lines at a time: those around the cursor. */
const windowSize = 1000;
const tailSize = 50;
const longestLine = 10_000;
/** Pixels kept in view around the latest line. */
const context = 26;

/** What the program printed. The selected turn's lines are marked, and later ones are faded. */
export function outputView(store: Store): HTMLElement {
  const log = h("div", {
    class: "log",
    role: "log",
    "aria-label": "Output",
    "aria-live": "off",
    tabindex: 0,
    onclick: select,
  });
  const whose = h("span", { class: "hint" });
  const total = h("span", { class: "hint push" });
  const page = (label: string, by: number) =>
    h("button", { type: "button", class: "quiet small", onclick: () => turnPage(by) }, label);
  const [earlier, later] = [page("Earlier", -windowSize), page("Later", windowSize)];
  let shown: { trace?: Trace; first: number; length: number } = { first: 0, length: 0 };

  store.watch(["trace", "cursor", "stale", "unstarted", "running"], (state) => {
    const { trace } = state;
    fade(log, state.stale);
    const printed = countBelow(trace.indexes("print"), endAt(state));
    const inWindow = trace === shown.trace && printed >= shown.first && printed <= shown.first + shown.length;
    render(state, inWindow ? shown.first : printed - windowSize / 2);
    const last = log.children[Math.max(0, printed - 1 - shown.first)] as HTMLElement | undefined;
    if (!last) return;
    const bottom = last.offsetTop + last.offsetHeight + context;
    if (last.offsetTop - context < log.scrollTop) log.scrollTop = last.offsetTop - context;
    else if (bottom > log.scrollTop + log.clientHeight) log.scrollTop = bottom - log.clientHeight;
  });
  store.watch(["replay", "search"], ({ replay, search }) => {
    whose.textContent = replay && replay === search?.report.failure?.replay ? "of the failing schedule" : "";
  });
  return h(
    "section",
    { class: "pane output" },
    h("div", { class: "bar" }, h("h2", {}, "Output"), whose, total, earlier, later),
    log,
  );

  function render(state: State, wanted: number): void {
    const { trace, cursor, stop, unstarted, running, result, selected } = state;
    const prints = unstarted ? [] : trace.indexes("print");
    // A run that is streaming in redraws often, and only its latest lines can be read.
    const start = running && !result ? prints.length - tailSize : Math.min(wanted, prints.length - windowSize);
    const first = Math.max(0, start);
    const visible = prints.slice(first, first + windowSize);
    if (trace !== shown.trace || first !== shown.first || visible.length !== shown.length) {
      shown = { trace, first, length: visible.length };
      fill(log, ...visible.map((index) => line(trace, index)));
      const longest = visible.reduce((most, index) => Math.max(most, printerOf(trace, index).name.length), 0);
      log.style.setProperty("--name-width", `${Math.min(longest, 14)}ch`);
    }
    visible.forEach((index, place) => {
      const isCurrent = stop === undefined ? trace.stepOf(index) === cursor : index >= (trace.stops[stop] ?? 0);
      const look = index >= endAt(state) ? "later" : isCurrent && selected ? "current" : "";
      const element = log.children[place];
      if (element && element.className !== look) element.className = look;
    });
    const paged = prints.length > windowSize;
    total.textContent = paged
      ? `${count(first + 1)}–${count(first + visible.length)} of ${count(prints.length)}`
      : plural(prints.length, "line");
    Object.assign(earlier, { hidden: !paged, disabled: first === 0 });
    Object.assign(later, { hidden: !paged, disabled: first + windowSize >= prints.length });
  }

  function turnPage(by: number): void {
    render(store.state, shown.first + by);
    log.scrollTop = by < 0 ? log.scrollHeight : 0;
  }

  function select({ target }: MouseEvent): void {
    const { event } = (target as HTMLElement).dataset;
    if (!event || !getSelection()?.isCollapsed) return;
    const { trace } = store.state;
    if (trace.isAsync) store.seekStop(countBelow(trace.stops, Number(event) + 1) - 1);
    else store.seek(trace.stepOf(Number(event)));
  }
}

function printerOf(trace: Trace, index: number): { name: string; tint: number } {
  const task = trace.task.get(index);
  return (trace.isAsync && actorsOf(trace).at(index)) || { name: task ? trace.taskName(task) : "", tint: task };
}

/** The task's name is drawn by CSS, so that copying gives exactly what was printed. */
function line(trace: Trace, index: number): HTMLElement {
  const { name, tint } = printerOf(trace, index);
  const attributes = {
    style: trace.op.get(index) === "error" ? "--task: var(--bad)" : taskStyle(tint),
    "data-task": name,
    "data-event": index,
  };
  return h("div", attributes, `${clip(trace.text.get(index), longestLine)}\n`);
}
