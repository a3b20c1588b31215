import { type Child, h, refill } from "../dom.ts";
import { clip, count, duration, plural } from "../format.ts";
import type { PanelContext } from "../panel.ts";
import { countBelow } from "../trace/column.ts";
import { occupant } from "../trace/describe.ts";
import { failuresOf, losses } from "../trace/failures.ts";
import type { Trace } from "../trace/trace.ts";
import "./failures.css";

const pageSize = 200;

/** What went wrong in a real run. Each entry leads to its place on the timeline. */
export function mount(root: HTMLElement, { store, watch }: PanelContext): void {
  let failures: number[] = [];
  let shown = pageSize;

  function entry(trace: Trace, index: number): HTMLElement {
    const start = startOf(trace, index);
    const onclick = () => {
      store.seek(trace.stepOf(index));
      store.set({ axis: "time", spotlight: { first: start, last: index } });
    };
    const { cursor, selected } = store.state;
    const current = selected && cursor === trace.stepOf(index) && "true";
    return h(
      "li",
      {},
      h(
        "button",
        { type: "button", class: "entry", "data-key": index, "aria-current": current, onclick },
        h("span", { class: "badge bad" }, losses.get(trace.op.get(index))),
        h("code", {}, clip(subjectOf(trace, start), 200)),
        h("span", {}, clip(trace.text.get(index), 300)),
        h("span", { class: "hint" }, `at ${duration(trace.at.get(index))}`),
      ),
    );
  }

  function more(): Child {
    const onclick = () => {
      shown += pageSize;
      draw();
    };
    const label = `Show more of the other ${count(failures.length - shown)}`;
    return (
      failures.length > shown && h("button", { type: "button", class: "small", "data-key": "more", onclick }, label)
    );
  }

  function draw(): void {
    const entries = failures.slice(0, shown).map((index) => entry(store.state.trace, index));
    const title = h("h3", { class: "heading" }, plural(failures.length, "failure"));
    refill(root, [title, h("ol", { class: "failures" }, ...entries), more()]);
  }

  watch(["trace"], ({ trace }) => {
    failures = failuresOf(trace);
    shown = pageSize;
  });
  watch(["cursor"], draw);
}

/** The event at which the work that ended at `index` began; for a job that never did, `index`. */
function startOf(trace: Trace, index: number): number {
  if (trace.kind(index) === "end") return trace.tasks.get(trace.task.get(index))?.changes[0] ?? index;
  const lane = trace.objects.get(trace.object.get(index))?.lanes.get(trace.lane.get(index)) ?? [];
  return lane[countBelow(lane, index) - 1] ?? index;
}

function subjectOf(trace: Trace, start: number): string {
  if (trace.kind(start) === "occupy") return occupant(trace, start);
  if (trace.kind(start) === "spawn") return trace.taskName(trace.task.get(start));
  return trace.name.get(start) || `a job of ${trace.objectName(trace.object.get(start))}`;
}
