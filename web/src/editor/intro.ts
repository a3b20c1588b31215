// Shows an example's opening comment as prose, until the caret goes into it.

import { type Extension, StateField } from "@codemirror/state";
import { Decoration, EditorView, WidgetType } from "@codemirror/view";
import { h, prose } from "../dom.ts";

class Intro extends WidgetType {
  constructor(private readonly text: string) {
    super();
  }

  override toDOM(): HTMLElement {
    return h("div", { class: "intro" }, h("p", {}, ...prose(this.text)));
  }
}

export function intro(source: string, text: string): Extension {
  const end = afterIntro(source) - 1;
  if (!text || end < 0) return [];
  return StateField.define({
    create: () => Decoration.set(Decoration.replace({ widget: new Intro(text), block: true }).range(0, end)),
    update: (shown, { changes, selection }) =>
      changes.touchesRange(0, end) || (selection && selection.main.from <= end) ? Decoration.none : shown,
    provide: (field) => EditorView.decorations.from(field),
  });
}

/** Where the code begins, so that the caret starts there. */
export function afterIntro(source: string): number {
  return /^(\/\/.*\n)*/.exec(source)?.[0].length ?? 0;
}
