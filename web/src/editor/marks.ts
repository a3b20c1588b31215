// What the editor shows of a run: where each task stands, and the selected turn's line.

import { RangeSet, StateEffect, StateField, type Text } from "@codemirror/state";
import { Decoration, EditorView, GutterMarker, gutter } from "@codemirror/view";
import { taskStyle } from "../colors.ts";
import { h } from "../dom.ts";
import { clip } from "../format.ts";
import type { TaskMark } from "./editor.ts";

export const setTaskMarks = StateEffect.define<TaskMark[]>();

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

function within(doc: Text, tasks: TaskMark[]): TaskMark[] {
  return tasks.filter(({ line }) => line >= 1 && line <= doc.lines);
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

export const marks = [taskMarks, currentLine, dots];
