import { fill, h } from "../dom.ts";
import { count } from "../format.ts";
import type { Store } from "../store.ts";
import type { Axis } from "../timeline/layout.ts";
import { axisOf, type Timeline } from "../timeline/timeline.ts";
import { explained } from "./glossary.ts";
import { icon, iconButton } from "./icons.ts";

/** Steps a second. */
const speeds = [1, 3, 10, 30, 100, 1000];

/** The debugger's buttons and scrubber, and the timeline's axis and zoom. */
export function controls(store: Store, timeline: Timeline): HTMLElement {
  const scrubber = h("input", {
    type: "range",
    min: 0,
    class: "scrubber",
    "aria-label": "Position",
    oninput: () => store.seek(scrubber.valueAsNumber),
  });
  const position = h("span", { class: "position" });
  store.watch(["cursor"], ({ cursor, trace }) => {
    const text = `${count(cursor)} / ${count(trace.steps)}`;
    Object.assign(scrubber, {
      max: trace.steps,
      value: cursor,
      ariaValueText: `${trace.byTurns ? "turn" : "event"} ${text}`,
    });
    position.textContent = text;
    position.style.minWidth = `${2 * count(trace.steps).length + 3}ch`;
  });
  const [play, speed] = player(store);
  const axes = [axisButton(store, "turns", "Turns"), axisButton(store, "time", "Time")];
  return h(
    "div",
    { class: "bar controls" },
    h(
      "div",
      { class: "group" },
      iconButton("first", "Go to the start", { onclick: () => store.seek(0) }),
      iconButton("back", "Step back", { onclick: () => store.seek(store.state.cursor - 1) }),
      play,
      iconButton("forward", "Step forward", { onclick: () => store.seek(store.state.cursor + 1) }),
      iconButton("last", "Go to the end", { onclick: () => store.seek(store.state.trace.steps) }),
      speed,
    ),
    h("div", { class: "group scrub" }, scrubber, position),
    explained("Turn", h("div", { class: "segments", role: "group", "aria-label": "Axis" }, ...axes)),
    h(
      "div",
      { class: "group zoom" },
      iconButton("minus", "Zoom out", { onclick: () => timeline.zoom(0.5) }),
      iconButton("plus", "Zoom in", { onclick: () => timeline.zoom(2) }),
      iconButton("fit", "Zoom to fit", { onclick: () => timeline.fit() }),
    ),
  );
}

function axisButton(store: Store, axis: Axis, label: string): HTMLElement {
  const button = h("button", { type: "button", onclick: () => store.set({ axis }) }, label);
  store.watch(["axis", "trace"], (state) => {
    button.ariaPressed = String(axisOf(state) === axis);
    button.disabled = axis === "turns" && state.trace.turns === 0 && state.trace.duration > 0;
  });
  return button;
}

/** The play button and its speed. Playing ends at the last step, and when anything else moves the cursor. */
function player(store: Store): [HTMLElement, HTMLElement] {
  const options = speeds.map((value) => h("option", { value, selected: value === 3 }, `${count(value)}/s`));
  const speed = h("select", { class: "quiet", "aria-label": "Speed", title: "Steps a second" }, ...options);
  const button = iconButton("play", "Play", { onclick: () => (frame ? pause() : play()) });
  let frame = 0;
  let exact = 0;

  function show(picture: "play" | "pause", label: string): void {
    fill(button, icon(picture));
    Object.assign(button, { ariaLabel: label, title: label });
  }

  function pause(): void {
    cancelAnimationFrame(frame);
    frame = 0;
    show("play", "Play");
  }

  function play(): void {
    const { cursor, trace } = store.state;
    exact = cursor < trace.steps ? cursor + 1 : 0;
    show("pause", "Pause");
    let before = performance.now();
    const advance = () => {
      const now = performance.now();
      exact += (Math.min(now - before, 250) / 1000) * Number(speed.value);
      before = now;
      frame = requestAnimationFrame(advance);
      if (Math.floor(exact) !== store.state.cursor) store.seek(Math.floor(exact));
      if (exact >= trace.steps) pause();
    };
    advance();
  }

  store.watch(["cursor"], ({ cursor }) => frame && cursor !== Math.floor(exact) && pause());
  store.watch(["trace"], pause);
  return [button, speed];
}
