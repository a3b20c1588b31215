// What the editor shows of a run: where each task stands, the selected turn's line, and problems.

import { RangeSet, StateEffect, StateField, type Text } from "@codemirror/state";
import { Decoration, EditorView, GutterMarker, gutter, WidgetType } from "@codemirror/view";
import type { Problem } from "../api.ts";
import { taskStyle } from "../colors.ts";
import { h, prose } from "../dom.ts";
import { clip } from "../format.ts";
import type { TaskMark } from "./editor.ts";

export const setTaskMarks = StateEffect.define<TaskMark[]>();
export const setProblemNotes = StateEffect.define<Problem[]>();

const dotsPerLine = 3;

class Dots extends GutterMarker {
  constructor(private readonly tasks: TaskMark[]) {
    super();
  }

  override toDOM(): Node {
    const title = clip(this.tasks.map((task) => task.name).join(", "), 200);
    const dots = this.tasks.slice(0, dotsPerLine).map(({ task }) => h("i", { style: taskStyle(task) }));
    return h("span", { class: "task-dots", title }, ...dots);
  }
}

class Note extends WidgetType {
  constructor(private readonly problem: Problem) {
    super();
  }

  override toDOM(): HTMLElement {
    const { warning, message } = this.problem;
    return h("div", { class: warning ? "problem-note warning" : "problem-note" }, ...prose(clip(message, 400)));
  }
}

function within<T extends { line: number }>(doc: Text, items: T[]): T[] {
  return items.filter(({ line }) => line >= 1 && line <= doc.lines);
}

const taskMarks = StateField.define<TaskMark[]>({
  create: () => [],
  update: (old, { effects, docChanged }) =>
    effects.find((effect) => effect.is(setTaskMarks))?.value ?? (docChanged ? [] : old),
});

const currentLine = EditorView.decorations.compute([taskMarks], (state) => {
  const current = within(state.doc, state.field(taskMarks)).filter((mark) => mark.current);
  return Decoration.set(
    current.map(({ line, task }) =>
      Decoration.line({ class: "current-line", attributes: { style: taskStyle(task) } }).range(
        state.doc.line(line).from,
      ),
    ),
  );
});

const dots = gutter({
  class: "task-gutter",
  markers({ state }) {
    const lines = Map.groupBy(within(state.doc, state.field(taskMarks)), (mark) => mark.line);
    return RangeSet.of(
      [...lines].map(([line, tasks]) => new Dots(tasks).range(state.doc.line(line).from)),
      true,
    );
  },
});

const problemNotes = StateField.define({
  create: () => Decoration.none,
  update(old, { effects, changes, newDoc }) {
    const problems: Problem[] | undefined = effects.find((effect) => effect.is(setProblemNotes))?.value;
    if (!problems) return old.map(changes);
    const notes = within(newDoc, problems).map((problem) =>
      Decoration.widget({ widget: new Note(problem), block: true, side: 1 }).range(newDoc.line(problem.line).to),
    );
    return Decoration.set(notes, true);
  },
  provide: (field) => EditorView.decorations.from(field),
});

export const marks = [taskMarks, currentLine, dots, problemNotes];
