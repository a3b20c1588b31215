import { fill, h } from "../dom.ts";
import { jsonLines } from "../engine/lines.ts";
import { count, messageOf, plural } from "../format.ts";
import { type Inputs, inputKeys, inputsOf, outdated, programOf } from "../inputs.ts";
import type { PanelContext } from "../panel.ts";
import type { State } from "../store.ts";
import { SweepForm, type SweepSettings } from "./form.ts";
import type { Point, Report, SweepLine } from "./report.ts";
import { SweepResults } from "./results.ts";
import "./sweep.css";

const invitation =
  "A sweep tries every setting with several seeds. Write values as 1..16, 0..100:25, 1..64:x2 or 2,4,8.";

/** A sweep that was started: what it was made from, and how far it has got. */
interface Swept {
  inputs: Inputs;
  settings: SweepSettings;
  report?: Report;
}

/** Opening a point changes the swept parameters and the seed, and the sweep covers those. */
function isOutdated({ inputs, settings }: Swept, now: State, form: SweepSettings): boolean {
  const others = ({ params }: Inputs) =>
    Object.fromEntries(Object.entries(params).filter(([name]) => !settings.axes.some((axis) => axis.name === name)));
  const seed = now.seed >= inputs.seed && now.seed < inputs.seed + settings.seeds ? inputs.seed : now.seed;
  return (
    JSON.stringify(settings) !== JSON.stringify(form) ||
    outdated({ ...inputs, params: others(inputs) }, { ...now, params: others(now), seed })
  );
}

/** Says how much is missing from a sweep that has ended early. */
function shortfall({ report }: Swept): string {
  const total = report?.axes.reduce((product, { values }) => product * values.length, 1);
  if (report && report.points.length === total && (report.answers || !report.targets)) return "";
  const got = report && total ? `after ${count(report.points.length)} of ${plural(total, "setting")}` : "at its start";
  return `This sweep was cancelled ${got}, so it gives no answer.`;
}

/** Sweeps the program's parameters, and charts the results. */
export function mount(root: HTMLElement, { store, transport, watch }: PanelContext): void {
  const form = new SweepForm();
  const button = h("button", { class: "primary" }, "Sweep");
  const progress = h("progress", { "aria-label": "Progress of the sweep", hidden: true });
  let under: AbortController | undefined;
  let swept: Swept | undefined;
  const results = new SweepResults((point: Point) =>
    store.set({ params: { ...swept?.inputs.params, ...point.params }, seed: point.seed, replay: "" }),
  );

  function setUnderWay(controller: AbortController | undefined): void {
    under?.abort();
    under = controller;
    button.textContent = controller ? "Cancel sweep" : "Sweep";
    progress.hidden = !controller;
    progress.removeAttribute("value");
    qualify();
  }

  function qualify(): void {
    const old = swept !== undefined && isOutdated(swept, store.state, form.read());
    const changed = "The program or its settings have changed since this sweep. Sweep again.";
    results.qualify(old ? changed : swept && !under ? shortfall(swept) : "", old);
  }

  function clear(message: string, tone?: "misses"): void {
    swept = undefined;
    results.clear(message, tone);
    qualify();
  }

  async function sweep(): Promise<void> {
    const settings = form.read();
    if (settings.axes.length === 0) return clear("Give a parameter some values, such as 1..16.", "misses");
    const controller = new AbortController();
    const made: Swept = { inputs: inputsOf(store.state), settings };
    clear("");
    swept = made;
    setUnderWay(controller);
    try {
      const answer = transport.post("sweep", { ...programOf(store.state), ...settings }, controller.signal);
      for await (const line of jsonLines<SweepLine>(answer)) {
        controller.signal.throwIfAborted();
        if (line.error) throw new Error(line.error);
        if (line.progress) progress.value = line.progress.done / line.progress.total;
        if (line.result) throw new Error(line.result.message);
        made.report = line.report ?? made.report;
        if (line.report) results.show(line.report);
      }
      if (shortfall(made)) throw new Error("The engine's answer broke off. Sweep again.");
      root.scrollBy({ top: results.element.getBoundingClientRect().top - root.getBoundingClientRect().top - 8 });
    } catch (error) {
      if (!controller.signal.aborted) clear(messageOf(error), "misses");
    }
    if (under === controller) setUnderWay(undefined);
  }

  function submit(event: Event): void {
    event.preventDefault();
    if (under) setUnderWay(undefined);
    else void sweep();
  }

  const fields = h("form", { class: "row", onsubmit: submit, oninput: qualify }, ...form.fields, button, progress);
  fill(root, h("div", { class: "sweep" }, fields, results.element));

  store.watch(["source", "disk"], () => setUnderWay(undefined));
  store.watch(["opened"], () => clear(invitation));
  watch(["declared", ...inputKeys], (state) => {
    form.suggest(state.declared, state.source);
    qualify();
  });
  watch(["theme"], () => results.draw());
}
