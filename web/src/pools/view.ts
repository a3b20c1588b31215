import { fill, h } from "../dom.ts";
import { count } from "../format.ts";
import type { PanelContext } from "../panel.ts";
import type { Trace } from "../trace/trace.ts";
import { LatencyView } from "./latency.ts";
import { type Measures, measuresOf } from "./measures.ts";
import { QueueView } from "./queue.ts";
import "./pools.css";

/** One pool's queue and times. Its workers are lanes of the timeline. */
export function mount(root: HTMLElement, { store, watch }: PanelContext): void {
  let all: Measures[] = [];
  const choice = h("select", { "aria-label": "Pool", onchange: () => showChosen() });
  const summary = h("p", { class: "tally" });
  const queue = new QueueView(store);
  const latency = new LatencyView();
  const cards = h("div", { class: "cards" }, queue.element, latency.element);
  fill(root, h("div", { class: "pools" }, h("div", { class: "row" }, choice, summary), cards));

  function showChosen(): void {
    const { trace, result } = store.state;
    const measures = all[choice.selectedIndex];
    if (!measures) return;
    summary.textContent = tally(trace, measures) + (result?.truncated ? " (in the part that the timeline shows)" : "");
    queue.element.hidden = !measures.object;
    queue.show(trace, measures.queue);
    latency.show(measures);
  }

  watch(["trace", "theme"], ({ trace }) => {
    all = measuresOf(trace);
    const names = all.map(({ object }) => (object ? trace.objectName(object) : "metrics"));
    const chosen = names.indexOf(choice.value);
    fill(choice, ...names.map((name, i) => h("option", { value: name, selected: i === chosen }, name)));
    showChosen();
  });
  watch(["cursor"], () => queue.moveCursor());
}

function tally(trace: Trace, { object, samples, lost }: Measures): string {
  if (!object) return "";
  const done = samples.get("response")?.length;
  const busy = utilisation(trace, object);
  return [
    done !== undefined && `${count(done)} done`,
    ...[...lost].map(([how, jobs]) => `${count(jobs)} ${how}`),
    busy !== undefined && `${Math.round(100 * busy)}% busy`,
  ]
    .filter(Boolean)
    .join(" · ");
}

/** The share of the lanes' time that was in use, from the first job's start to the last one's end. */
function utilisation(trace: Trace, object: number): number | undefined {
  const record = trace.objects.get(object);
  let [busy, first, last] = [0, Infinity, 0];
  for (const changes of record?.lanes.values() ?? []) {
    changes.forEach((index, i) => {
      if (trace.kind(index) !== "occupy") return;
      const next = changes[i + 1];
      const [start, end] = [trace.at.get(index), next === undefined ? trace.duration : trace.at.get(next)];
      busy += end - start;
      first = Math.min(first, start);
      last = Math.max(last, end);
    });
  }
  return record?.size && last > first ? busy / record.size / (last - first) : undefined;
}
