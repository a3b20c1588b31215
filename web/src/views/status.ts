import type { Problem } from "../api.ts";
import type { App } from "../app.ts";
import { fill, h, prose } from "../dom.ts";
import type { Editor } from "../editor/editor.ts";
import { clip } from "../format.ts";
import { coverageKeys, coverageOf, fade, inputKeys, outdated } from "../inputs.ts";
import type { Status } from "../store.ts";
import { type Icon, icon } from "./icons.ts";
import { showImport } from "./imported.ts";

const icons: Record<Status["tone"], Icon | undefined> = {
  good: "check",
  bad: "alert",
  unsure: "question",
  plain: "stop",
  busy: undefined,
};

/** The verdict: one sentence, which screen readers announce, and the rest of the message under it. */
export function statusView(app: App, editor: Editor): HTMLElement {
  const { store } = app;
  const badge = h("span", { class: "status-badge" });
  const sentence = h("p", { role: "status" });
  const details = h("p", { class: "status-details", tabindex: 0 });
  const progress = h("progress", { "aria-label": "Download of the engine" });
  const show = h("button", { type: "button", class: "small" });
  const element = h("section", { class: "status", "aria-label": "Verdict" }, badge, sentence, show, progress, details);

  store.watch(["status", "loaded", "running", ...inputKeys, ...coverageKeys], (state) => {
    const { status, loaded, result } = state;
    const waiting = loaded < 1 && (state.running || status.tone === "busy");
    const otherOptions = status.coverage !== undefined && status.coverage !== coverageOf(state);
    const old = !waiting && (otherOptions || (status.inputs !== undefined && outdated(status.inputs, state)));
    // An outdated verdict loses its tick or its cross too, which fading alone would leave legible.
    const tone = waiting || old ? "busy" : status.tone;
    const text = waiting ? "Loading the engine…" : status.text;
    fade(element, old);
    const [first = "", ...rest] = clip(text, 20_000).split("\n");
    const picture = icons[tone];
    element.dataset.tone = tone;
    fill(badge, picture && icon(picture));
    if (sentence.dataset.text !== first) fill(sentence, ...prose(clip(first, 600)));
    sentence.dataset.text = first;
    sentence.ariaBusy = String(tone === "busy");
    fill(details, ...prose(rest.join("\n")));
    details.hidden = rest.length === 0;
    Object.assign(progress, { value: loaded, hidden: loaded >= 1, title: "The engine is being downloaded" });

    const problem = tone === "bad" ? result?.problems?.find(({ line, warning }) => line > 0 && !warning) : undefined;
    show.hidden = !problem;
    show.textContent = problem?.file === state.file ? `Line ${problem.line}` : `${problem?.file}:${problem?.line}`;
    show.onclick = () => problem && goTo(problem);
  });
  return element;

  function goTo({ file, line, column }: Problem): void {
    if (file === store.state.file) {
      store.set({ wide: false });
      editor.goTo(line, column || 1);
    } else void showImport(app, file, line);
  }
}
