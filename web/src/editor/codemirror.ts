import { acceptCompletion, autocompletion, closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { localCompletionSource, typescriptLanguage } from "@codemirror/lang-javascript";
import { bracketMatching, indentOnInput, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { EditorState, type Text } from "@codemirror/state";
import { drawSelection, EditorView, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import type { Problem } from "../api.ts";
import { completeHocket, hoverHelp } from "./assist.ts";
import { type CreateEditor, editorLabel } from "./editor.ts";
import { highlighter } from "./highlight.ts";
import { afterIntro, intro } from "./intro.ts";
import { marks, setProblemNotes, setTaskMarks } from "./marks.ts";
import "./codemirror.css";

const extensions = [
  lineNumbers(),
  EditorView.lineWrapping,
  marks,
  history(),
  drawSelection(),
  highlightSpecialChars(),
  indentOnInput(),
  bracketMatching(),
  closeBrackets(),
  typescriptLanguage,
  syntaxHighlighting(highlighter),
  autocompletion({ override: [completeHocket, localCompletionSource], icons: false }),
  hoverHelp,
  keymap.of([
    // The page runs the program on this key.
    { key: "Mod-Enter", run: () => true },
    { key: "Tab", run: acceptCompletion },
    ...closeBracketsKeymap,
    ...defaultKeymap,
    ...historyKeymap,
    indentWithTab,
  ]),
  EditorView.contentAttributes.of({ "aria-label": editorLabel, "aria-describedby": "editor-hint", tabindex: "0" }),
];

export const createEditor: CreateEditor = (parent, onEdit) => {
  const listener = EditorView.updateListener.of((update) => {
    if (update.docChanged) onEdit(update.state.doc.toString());
  });
  const view = new EditorView({ parent });
  return {
    open(doc, about) {
      const selection = { anchor: afterIntro(doc) };
      view.setState(EditorState.create({ doc, selection, extensions: [extensions, intro(doc, about), listener] }));
      view.scrollDOM.scrollTo(0, 0);
    },
    showProblems(problems) {
      const diagnostics = problems.map((problem) => diagnosticOf(view.state.doc, problem));
      view.dispatch(setDiagnostics(view.state, diagnostics), { effects: setProblemNotes.of(problems) });
    },
    showTasks: (tasks) => view.dispatch({ effects: setTaskMarks.of(tasks) }),
    reveal(line) {
      const { top, bottom } = view.lineBlockAt(offsetOf(view.state.doc, line, 1));
      const { scrollTop, clientHeight } = view.scrollDOM;
      if (top < scrollTop || bottom > scrollTop + clientHeight - 16) view.scrollDOM.scrollTop = top - clientHeight / 2;
    },
    goTo(line, column) {
      view.dispatch({ selection: { anchor: offsetOf(view.state.doc, line, column) }, scrollIntoView: true });
      view.focus();
    },
  };
};

function offsetOf(doc: Text, line: number, column: number): number {
  const { from, to } = doc.line(Math.max(1, Math.min(line, doc.lines)));
  return Math.min(from + Math.max(0, column - 1), to);
}

/** Underlines the word at the problem's column, or its whole line if there is no column. */
function diagnosticOf(doc: Text, { line, column, message, warning }: Problem): Diagnostic {
  const place = offsetOf(doc, line, column);
  const rest = doc.sliceString(place, doc.lineAt(place).to);
  const match = (column ? /[\w$]+|\S/ : /\S.*/).exec(rest);
  const from = place + (match?.index ?? 0);
  return { from, to: from + (match?.[0].length ?? 0), message, severity: warning ? "warning" : "error" };
}
