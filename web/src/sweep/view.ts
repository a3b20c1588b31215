import { fill, h } from "../dom.ts";
import { jsonLines } from "../engine/lines.ts";
import { messageOf } from "../format.ts";
import type { PanelContext } from "../panel.ts";
import { programOf } from "../store.ts";
import { SweepForm } from "./form.ts";
import type { Point, SweepLine } from "./report.ts";
import { SweepResults } from "./results.ts";
import "./sweep.css";

const invitation =
  "A sweep tries every setting with several seeds. Write values as 1..16, 0..100:25, 1..64:x2 or 2,4,8.";

/** Sweeps the program's parameters, and charts the results. */
export function mount(root: HTMLElement, { store, transport, watch }: PanelContext): void {
  const form = new SweepForm();
  const button = h("button", { class: "primary" }, "Sweep");
  const progress = h("progress", { "aria-label": "Progress of the sweep", hidden: true });
  let under: AbortController | undefined;
  let swept = store.state.params;
  const results = new SweepResults((point: Point) =>
    store.set({ params: { ...swept, ...point.params }, seed: point.seed, replay: "" }),
  );

  function setUnderWay(controller: AbortController | undefined): void {
    under?.abort();
    under = controller;
    button.textContent = controller ? "Cancel sweep" : "Sweep";
    progress.hidden = !controller;
    progress.removeAttribute("value");
  }

  async function sweep(): Promise<void> {
    const settings = form.read();
    if (settings.axes.length === 0) return results.clear("Give a parameter some values, such as 1..16.", "misses");
    const controller = new AbortController();
    setUnderWay(controller);
    results.clear();
    swept = store.state.params;
    try {
      const answer = transport.post("sweep", { ...programOf(store.state), ...settings }, controller.signal);
      for await (const line of jsonLines<SweepLine>(answer)) {
        controller.signal.throwIfAborted();
        if (line.error) throw new Error(line.error);
        if (line.progress) progress.value = line.progress.done / line.progress.total;
        if (line.result) throw new Error(line.result.message);
        if (line.report) results.show(line.report);
      }
      root.scrollBy({ top: results.element.getBoundingClientRect().top - root.getBoundingClientRect().top - 8 });
    } catch (error) {
      if (!controller.signal.aborted) results.clear(messageOf(error), "misses");
    }
    if (under === controller) setUnderWay(undefined);
  }

  function submit(event: Event): void {
    event.preventDefault();
    if (under) setUnderWay(undefined);
    else void sweep();
  }

  const fields = h("form", { class: "row", onsubmit: submit }, ...form.fields, button, progress);
  fill(root, h("div", { class: "sweep" }, fields, results.element));

  let source: string | undefined;
  watch(["declared", "source"], (state) => {
    form.suggest(state.declared, state.source);
    if (state.source === source) return;
    source = state.source;
    setUnderWay(undefined);
    results.clear(invitation);
  });
  watch(["theme"], () => results.draw());
}
