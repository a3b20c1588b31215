import {
  acceptCompletion,
  autocompletion,
  closeBrackets,
  closeBracketsKeymap,
  completionKeymap,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { localCompletionSource, typescriptLanguage } from "@codemirror/lang-javascript";
import { bracketMatching, indentOnInput, syntaxHighlighting } from "@codemirror/language";
import { EditorState, Prec } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { completeHocket, completeOrBreak, hoverHelp } from "./assist.ts";
import { type CreateEditor, editorLabel } from "./editor.ts";
import { highlighter } from "./highlight.ts";
import { afterIntro, intro } from "./intro.ts";
import { marks, setTaskMarks } from "./marks.ts";
import { offsetOf, problems, setProblems } from "./problems.ts";
import "./codemirror.css";

const extensions = [
  lineNumbers(),
  EditorView.lineWrapping,
  marks,
  problems,
  history(),
  highlightSpecialChars(),
  indentOnInput(),
  bracketMatching(),
  closeBrackets(),
  typescriptLanguage,
  syntaxHighlighting(highlighter),
  autocompletion({ override: [completeHocket, localCompletionSource], icons: false, defaultKeymap: false }),
  Prec.highest(
    keymap.of([{ key: "Enter", run: completeOrBreak }, ...completionKeymap.filter(({ key }) => key !== "Enter")]),
  ),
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
    open(doc, about, readOnly) {
      const selection = { anchor: afterIntro(doc) };
      view.setState(
        EditorState.create({
          doc,
          selection,
          extensions: [extensions, intro(doc, about), EditorState.readOnly.of(readOnly), listener],
        }),
      );
      view.scrollDOM.scrollTo(0, 0);
    },
    replace(insert) {
      const { scrollTop } = view.scrollDOM;
      const selection = { anchor: Math.min(view.state.selection.main.head, insert.length) };
      view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert }, selection });
      view.scrollDOM.scrollTop = scrollTop;
    },
    showProblems: (found) => view.dispatch({ effects: setProblems.of(found) }),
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
