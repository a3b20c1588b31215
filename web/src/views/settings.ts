import type { Param, ParamValue, Policy } from "../api.ts";
import type { App } from "../app.ts";
import { fill, h } from "../dom.ts";
import type { Store } from "../store.ts";
import { explained } from "./glossary.ts";
import { iconButton } from "./icons.ts";
import { type Control, slider } from "./slider.ts";

/** A control for each `param`, then the schedule and the seed. */
export function settings({ store }: App): HTMLElement {
  const params = h("div", { class: "params" });
  let shape = "";
  let controls: Control[] = [];
  store.watch(["declared"], ({ declared }) => {
    // Rebuilding a slider in mid-drag would take it out of the visitor's hand.
    const next = JSON.stringify(declared.map((param) => ({ ...param, value: undefined })));
    if (next !== shape) {
      shape = next;
      controls = declared.map((param) =>
        controlFor(param, (value) => store.set({ params: { ...store.state.params, [param.name]: value } })),
      );
      fill(params, ...controls.map((control) => control.element));
    }
    for (const [place, { value }] of declared.entries()) controls[place]?.show(value);
  });
  yieldToEditedDefaults(store);
  const element = h(
    "div",
    { class: "settings" },
    params,
    h("div", { class: "row" }, explained("Schedule", schedule(store)), explained("Seed", seed(store)), reset(store)),
  );
  store.watch(["recorded"], ({ recorded }) => Object.assign(element, { hidden: recorded }));
  return element;
}

/** The way back from any value, also one that keeps the program from saying which parameters it has. */
function reset(store: Store): HTMLElement {
  const onclick = () => store.set({ params: {} });
  const button = h("button", { type: "button", class: "quiet small push", onclick }, "Reset parameters");
  store.watch(["params"], ({ params }) => {
    const values = Object.entries(params).map(([name, value]) => `${name}=${value}`);
    Object.assign(button, { hidden: values.length === 0, title: values.join(" ") });
  });
  return button;
}

/** Editing a default in the source is the later wish, so it resets that parameter's control. */
function yieldToEditedDefaults(store: Store): void {
  let before: Param[] = [];
  store.watch(["declared"], ({ declared, params }) => {
    const edited = (name: string) =>
      before.some(
        (old) => old.name === name && declared.some((now) => now.name === name && now.default !== old.default),
      );
    const kept = Object.entries(params).filter(([name]) => !edited(name));
    before = declared;
    if (kept.length < Object.keys(params).length) queueMicrotask(() => store.set({ params: Object.fromEntries(kept) }));
  });
}

function controlFor(param: Param, change: (value: ParamValue) => void): Control {
  const { name, choices } = param;
  const labelled = (input: HTMLElement) => h("label", { class: "param" }, h("span", {}, name), input);
  if (choices?.length) {
    const options = choices.map((choice) => h("option", {}, String(choice)));
    const select = h("select", { onchange: () => change(choices[select.selectedIndex] ?? param.default) }, ...options);
    return {
      element: labelled(select),
      show: (value) => Object.assign(select, { selectedIndex: choices.indexOf(value) }),
    };
  }
  if (typeof param.default === "boolean") {
    const box = h("input", { type: "checkbox", onchange: () => change(box.checked) });
    return { element: labelled(box), show: (checked) => Object.assign(box, { checked }) };
  }
  if (typeof param.default === "string") {
    const field = h("input", { type: "text", oninput: () => change(field.value) });
    return { element: labelled(field), show: (value) => Object.assign(field, { value }) };
  }
  return slider(param, param.default, change);
}

function schedule(store: Store): HTMLElement {
  const chosen = h("option", { value: "replay", disabled: true }, "Chosen");
  const select = h(
    "select",
    { onchange: () => store.set({ policy: select.value as Policy }) },
    h("option", { value: "fifo" }, "Round-robin"),
    h("option", { value: "random" }, "Random"),
    chosen,
  );
  store.watch(["policy", "replay"], ({ policy, replay }) => {
    chosen.hidden = !replay;
    select.value = replay ? chosen.value : policy;
  });
  return h("label", { class: "field" }, "Schedule", select);
}

function seed(store: Store): HTMLElement {
  const field = h("input", { type: "number", min: 0, max: Number.MAX_SAFE_INTEGER, required: true });
  field.addEventListener("change", () => field.reportValidity() && store.set({ seed: field.valueAsNumber }));
  store.watch(["seed"], (state) => Object.assign(field, { value: state.seed }));
  const another = iconButton("dice", "Another seed", {
    onclick: () => store.set({ seed: 2 + Math.floor(Math.random() * 9998) }),
  });
  return h("div", { class: "field" }, h("label", { class: "field" }, "Seed", field), another);
}
