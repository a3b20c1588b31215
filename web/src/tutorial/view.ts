import type { App } from "../app.ts";
import { h, prose, refill } from "../dom.ts";
import { iconButton } from "../views/icons.ts";
import { program, steps } from "./steps.ts";
import "./tutorial.css";

let tutorial: Tutorial | undefined;

export function openTutorial(app: App): void {
  tutorial ??= new Tutorial(app);
  tutorial.start();
}

/** A card that leads through the steps. It closes when another document is opened. */
class Tutorial {
  private readonly element = h("section", { class: "tutorial", "aria-label": "Tutorial", "aria-live": "polite" });
  private place = 0;
  private opened = 0;

  constructor(private readonly app: App) {
    app.store.watch(["opened", "cursor", "search", "running"], (state) => {
      if (!this.element.isConnected) return;
      if (state.opened !== this.opened) this.close();
      else if (steps[this.place]?.task?.isDone(state)) this.show(this.place + 1);
    });
  }

  start(): void {
    const { store, workspace } = this.app;
    const before = store.state.opened;
    workspace.open(program);
    this.opened = store.state.opened;
    if (this.opened === before) return;
    document.querySelector("main")?.before(this.element);
    this.show(0);
    this.element.querySelector<HTMLElement>(".primary")?.focus({ preventScroll: true });
  }

  private close(): void {
    this.element.remove();
    pointAt(undefined);
  }

  private show(place: number): void {
    const step = steps[place];
    this.place = place;
    if (!step) {
      this.close();
      return;
    }
    const { task } = step;
    const label = task?.label ?? (place + 1 < steps.length ? "Next" : "Finish");
    const onclick = () => {
      if (!task || task.isDone(this.app.store.state)) this.show(place + 1);
      else task.perform(this.app);
    };
    refill(this.element, [
      h("h2", {}, step.title, h("span", { class: "hint" }, ` ${place + 1} of ${steps.length}`)),
      h("p", {}, ...prose(step.text)),
      h("button", { type: "button", class: "primary", "data-key": "go", onclick }, label),
      iconButton("close", "End the tutorial", { onclick: () => this.close() }),
    ]);
    pointAt(step.about);
  }
}

function pointAt(selector: string | undefined): void {
  document.querySelector(".pointed-at")?.classList.remove("pointed-at");
  const part = selector && document.querySelector(selector);
  if (!part) return;
  part.classList.add("pointed-at");
  part.querySelector(".cm-scroller")?.scrollTo(0, 0);
  // On a wide screen every part is in view already.
  if (getComputedStyle(document.body).display === "block") part.scrollIntoView();
}
