import { createEditor } from "#editor";
import type { App } from "../app.ts";
import { recordingNamed } from "../documents/recordings.ts";
import { exampleNamed } from "../documents/workspace.ts";
import { fill, h } from "../dom.ts";
import type { Editor, TaskMark } from "../editor/editor.ts";
import type { State } from "../store.ts";
import { actorsOf } from "../trace/actors.ts";
import { describeStep, lineOf } from "../trace/describe.ts";
import { snapshotAt, snapshotUpTo } from "../trace/snapshot.ts";
import { describeStop, endAt, firstStopOf } from "../trace/stops.ts";
import { notesView } from "./notes.ts";
import { firstOf } from "./parts.ts";
import { recordingBar } from "./recording.ts";
import { settings } from "./settings.ts";

const mostMarks = 200;

/** The editor, with the run's marks in it, and the program's settings under it. */
export function sourceView(app: App): { element: HTMLElement; editor: Editor } {
  const { store, workspace } = app;
  const title = h("div", { class: "bar" });
  const host = h("div", { id: "editor", class: "editor" });
  let shown = "";
  const editor = createEditor(host, (source) => {
    if (source === shown) return;
    shown = source;
    workspace.edit(source);
  });
  const hint = h("p", { id: "editor-hint", class: "visually-hidden" }, "Press Escape, then Tab, to leave the editor.");

  store.watch(["opened"], ({ source, example: name, recorded }) => {
    const example = exampleNamed(name);
    shown = source;
    const about = example?.source === source ? example.about : recordingNamed(name)?.race.about;
    editor.open(source, about ?? "", recorded);
  });
  store.watch(["source"], ({ source }) => {
    if (source === shown) return;
    shown = source;
    editor.replace(source);
  });
  store.watch(["result"], ({ result, file }) => {
    editor.showProblems((result?.problems ?? []).filter((problem) => problem.line > 0 && problem.file === file));
  });
  store.watch(["cursor"], (state) => {
    const marks = marksOf(state);
    editor.showTasks(marks);
    const current = marks.find((mark) => mark.current);
    if (current) editor.reveal(current.line);
  });
  store.watch(["source"], ({ file, source, example: name }) => {
    const example = exampleNamed(name);
    const onclick = () => example && workspace.openExample(example);
    fill(
      title,
      h("h2", {}, (example ?? recordingNamed(name)?.race)?.title ?? file),
      example && h("span", { class: "file-name" }, source === example.source ? file : `${file}, edited`),
      example &&
        source !== example.source &&
        h(
          "button",
          { type: "button", class: "quiet small push", title: "Your edits stay under Drafts", onclick },
          "Original",
        ),
    );
  });
  return {
    editor,
    element: h(
      "section",
      { class: "pane source", "aria-label": "Source" },
      title,
      notesView(app),
      host,
      hint,
      settings(app),
      recordingBar(app),
    ),
  };
}

/** Where each call and task waits, and the line of the selected microtask or callback. */
function asyncMarksOf(state: State): TaskMark[] {
  const { trace, cursor, stop, selected } = state;
  const [actors, { awaits, tasks }] = [actorsOf(trace), snapshotUpTo(trace, endAt(state))];
  const mark = (index: number, current: boolean, actor = actors.at(index)): TaskMark => {
    const task = trace.task.get(index);
    return {
      line: lineOf(trace, index),
      task: actor?.tint ?? task,
      name: actor?.name ?? trace.taskName(task),
      current,
    };
  };
  const plain = [...tasks].filter(([id, { change }]) => !actors.covers(id) && trace.kind(change) !== "end");
  const places = firstOf([...awaits.values(), ...plain.map(([, { place }]) => place)], mostMarks);
  const now = describeStop(trace, stop ?? firstStopOf(trace, cursor));
  return [...(selected ? [mark(now.place, true, now.actor)] : []), ...places.map((index) => mark(index, false))];
}

/** Where each unfinished task stands, and the line of the selected turn. */
function marksOf(state: State): TaskMark[] {
  const { trace, cursor, source, unstarted, selected } = state;
  if (unstarted || !trace.byTurns || trace.header.source !== source) return [];
  if (trace.isAsync) return asyncMarksOf(state).filter((mark) => mark.line > 0);
  const step = cursor > 0 && selected ? describeStep(trace, cursor) : undefined;
  const marks: TaskMark[] = step
    ? [{ line: step.line, task: step.task, name: trace.taskName(step.task), current: true }]
    : [];
  for (const [task, { change, place }] of snapshotAt(trace, cursor).tasks) {
    if (marks.length >= mostMarks) break;
    if (task === step?.task || trace.kind(change) === "end") continue;
    marks.push({ line: lineOf(trace, place), task, name: trace.taskName(task), current: false });
  }
  return marks.filter((mark) => mark.line > 0);
}
