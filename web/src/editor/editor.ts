// The seam between the page and its editor.

import type { Problem } from "../api.ts";

/** A task's place in the source at the cursor. */
export interface TaskMark {
  line: number;
  task: number;
  name: string;
  /** It made the selected turn. */
  current: boolean;
}

export interface Editor {
  /** Shows another document, with an empty undo history. `about`, if any, is its opening comment as prose. */
  open(source: string, about: string, readOnly: boolean): void;
  /** Shows a newer text of the same document, where the reader is. */
  replace(source: string): void;
  showProblems(problems: Problem[]): void;
  showTasks(marks: TaskMark[]): void;
  /** Scrolls a line into view, within the editor only. */
  reveal(line: number): void;
  /** Puts the caret on a place, and takes the focus. */
  goTo(line: number, column: number): void;
}

export type CreateEditor = (parent: HTMLElement, onEdit: (source: string) => void) => Editor;

export const editorLabel = "Task file";
