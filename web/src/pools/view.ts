import type { PoolSummary } from "../api.ts";
import { fill, h } from "../dom.ts";
import { jsonLines } from "../engine/lines.ts";
import { count, messageOf } from "../format.ts";
import type { PanelContext } from "../panel.ts";
import { losses } from "../trace/failures.ts";
import { LatencyView } from "./latency.ts";
import { QueueView } from "./queue.ts";
import "./pools.css";

/** One pool's queue and times, as the engine has summed them up. Its workers are lanes of the timeline. */
export function mount(root: HTMLElement, { store, transport, watch }: PanelContext): void {
  let all: PoolSummary[] = [];
  let asking = new AbortController();
  const choice = h("select", { "aria-label": "Pool", onchange: () => showChosen() });
  const summary = h("p", { class: "tally" });
  const queue = new QueueView(store);
  const latency = new LatencyView();
  const cards = h("div", { class: "cards" }, queue.element, latency.element);
  fill(root, h("div", { class: "pools" }, h("div", { class: "row" }, choice, summary), cards));

  function show(pools: PoolSummary[], otherwise = "No job has reached a pool."): void {
    all = pools;
    const names = all.map(({ object, name }) => (object ? name : "metrics"));
    const chosen = names.indexOf(choice.value);
    if (all.length) fill(choice, ...names.map((name, i) => h("option", { value: name, selected: i === chosen }, name)));
    choice.hidden = cards.hidden = all.length === 0;
    summary.textContent = otherwise;
    showChosen();
  }

  function showChosen(): void {
    const pool = all[choice.selectedIndex];
    if (!pool) return;
    summary.textContent = tally(pool);
    queue.show(pool);
    latency.show(pool);
  }

  /** A run's result has the figures. Those of an opened or stopped trace are asked for. */
  async function ask(bytes: Blob, signal: AbortSignal): Promise<void> {
    show([], "Waiting for the engine's figures…");
    try {
      for await (const { pools } of jsonLines<{ pools: PoolSummary[] }>(transport.post("pools", bytes, signal))) {
        if (!signal.aborted) show(pools);
      }
    } catch (error) {
      if (!signal.aborted) show([], messageOf(error));
    }
  }

  watch(["trace", "running"], ({ trace, result, running, unstarted }) => {
    asking.abort();
    asking = new AbortController();
    const { signal } = asking;
    if (unstarted || (running && result)) return;
    if (result) show(result.pools ?? []);
    else if (running) show([], "The figures come when the run ends.");
    // After Stop, the file is closed a moment later.
    else void trace.closed.then((bytes) => (signal.aborted ? undefined : ask(bytes, signal)));
  });
  watch(["theme"], showChosen);
  watch(["cursor"], () => queue.moveCursor());
}

function tally({ object, ended, busy }: PoolSummary): string {
  if (!object) return "";
  const lost = Object.entries(ended).filter(([how]) => how !== "done");
  return [
    `${count(ended.done ?? 0)} done`,
    ...lost.map(([how, jobs]) => `${count(jobs)} ${losses.get(how) ?? how}`),
    ...(busy === undefined ? [] : [`${Math.round(100 * busy)}% busy`]),
  ].join(" · ");
}
