// Errors and warnings in place: each is underlined, and has its message under its line.

import { type Range, StateEffect, StateField, type Text } from "@codemirror/state";
import { Decoration, EditorView, WidgetType } from "@codemirror/view";
import type { Problem } from "../api.ts";
import { h, prose } from "../dom.ts";
import { clip } from "../format.ts";

export const setProblems = StateEffect.define<Problem[]>();

class Note extends WidgetType {
  constructor(
    private readonly message: string,
    private readonly tone: string,
  ) {
    super();
  }

  override toDOM(): HTMLElement {
    return h("div", { class: `problem-note ${this.tone}` }, ...prose(clip(this.message, 400)));
  }
}

/** The nearest place that the text has. */
export function offsetOf(doc: Text, line: number, column: number): number {
  const { from, to } = doc.line(Math.max(1, Math.min(line, doc.lines)));
  return Math.min(from + Math.max(0, column - 1), to);
}

/** Underlines the word at the problem's column, or its whole line if there is no column. */
function decorate(doc: Text, { line, column, message, warning }: Problem): Range<Decoration>[] {
  const tone = warning ? "warning" : "error";
  const place = offsetOf(doc, line, column);
  const end = doc.lineAt(place).to;
  const note = Decoration.widget({ widget: new Note(message, tone), block: true, side: 1 }).range(end);
  const word = (column ? /[\w$]+|\S/ : /\S.*/).exec(doc.sliceString(place, end));
  if (!word) return [note];
  const from = place + word.index;
  return [Decoration.mark({ class: `problem-word ${tone}` }).range(from, from + word[0].length), note];
}

export const problems = StateField.define({
  create: () => Decoration.none,
  update(old, { effects, changes, newDoc }) {
    const found: Problem[] | undefined = effects.find((effect) => effect.is(setProblems))?.value;
    const ranges = found?.flatMap((problem) => decorate(newDoc, problem));
    return ranges ? Decoration.set(ranges, true) : old.map(changes);
  },
  provide: (field) => EditorView.decorations.from(field),
});
