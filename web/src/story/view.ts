import type { Step } from "../api.ts";
import { taskStyle } from "../colors.ts";
import { h, prose, refill } from "../dom.ts";
import type { PanelContext } from "../panel.ts";
import { placeName } from "../trace/describe.ts";
import { describeStop, firstStopOf } from "../trace/stops.ts";
import type { Trace } from "../trace/trace.ts";

/** The story that came in the trace of a search. */
export function storyOf(trace: Trace): Step[] {
  const [verdict] = trace.events("verdict");
  const { story } = (verdict?.data ?? {}) as { story?: Step[] };
  return Array.isArray(story) ? story.filter((step) => typeof step?.text === "string") : [];
}

export function mount(root: HTMLElement, { store, watch }: PanelContext): void {
  watch(["trace", "cursor"], ({ trace, cursor }) => {
    refill(root, [storyList(storyOf(trace), { trace, cursor }, (turn) => store.seek(turn))]);
  });
}

/** A story's sentences. `shown` is the debugger's position, if it has that schedule open. Without `go`, they lead nowhere. */
export function storyList(
  steps: Step[],
  shown?: { trace: Trace; cursor: number },
  go?: (turn: number) => void,
): HTMLElement {
  const current = shown && steps.find((step) => step.turn >= shown.cursor);
  const tintOf = ({ task, turn }: Step) =>
    shown?.trace.isAsync && turn <= shown.trace.turns
      ? (describeStop(shown.trace, firstStopOf(shown.trace, turn)).actor?.tint ?? 0)
      : task;
  const items = steps.map((step, place) => {
    const content = [
      h("span", {}, ...prose(step.text)),
      Boolean(step.line) && h("span", { class: "hint" }, placeName(step)),
    ];
    const button = {
      type: "button",
      class: "entry",
      "data-key": `step ${place}`,
      "aria-current": step === current && "step",
    };
    const entry = go
      ? h("button", { ...button, onclick: () => go(step.turn) }, ...content)
      : h("span", { class: "entry" }, ...content);
    return h("li", { style: taskStyle(tintOf(step)) }, entry);
  });
  return h("ol", { class: "story" }, ...items);
}
