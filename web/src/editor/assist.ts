// Completion and hover help for the `hocket` module.

import {
  acceptCompletion,
  type Completion,
  type CompletionContext,
  type CompletionResult,
  closeCompletion,
  currentCompletions,
  insertCompletionText,
  selectedCompletionIndex,
} from "@codemirror/autocomplete";
import { syntaxTree } from "@codemirror/language";
import type { ChangeSpec, EditorState } from "@codemirror/state";
import { type EditorView, hoverTooltip } from "@codemirror/view";
import { h, prose } from "../dom.ts";
import { type Entry, readReference } from "./reference.ts";

const silentNodes = new Set([
  "String",
  "TemplateString",
  "LineComment",
  "BlockComment",
  "RegExp",
  "VariableDefinition",
]);
const keywords = ["yield", "function", "const", "return", "console"].map((label) => ({ label }));

let reference: Entry[] | undefined;
let declarations = "";
// The first output does not wait for these. Without them, the editor knows none of the module's names.
import("#declarations").then(
  (loaded) => {
    declarations = loaded.default;
    reference = undefined;
  },
  () => {},
);

/** What a name that starts at `from` could be: a member if it follows a dot, otherwise an export. */
function candidates(state: EditorState, from: number): { entries: Entry[]; member: boolean } {
  reference ??= readReference(declarations);
  const access = /([\w$]*)(?:\[[^\]]*\])?\)?\??(?<!\.)\.$/.exec(state.sliceDoc(state.doc.lineAt(from).from, from));
  if (!access) return { entries: reference.filter((entry) => !entry.owner), member: false };
  const receiver = access[1] ?? "";
  if (receiver && receiver in globalThis && /^[A-Z]|^console$/.test(receiver)) return { entries: [], member: true };
  const owner = typeOf(receiver, state.doc.toString(), reference);
  const members = reference.filter((entry) =>
    owner ? entry.owner === owner : entry.owner && entry.signature.includes("("),
  );
  return { entries: members, member: true };
}

/** Guesses a variable's type from the first export of the module that is called where it is declared. */
function typeOf(variable: string, source: string, entries: Entry[]): string | undefined {
  if (entries.some((entry) => entry.owner === variable)) return variable;
  const declaration =
    new RegExp(`\\b${variable.replaceAll("$", "\\$")}\\s*(?::[^=\\n]+)?=(.*)`).exec(source)?.[1] ?? "";
  for (const [, called] of declaration.matchAll(/(\w+)(?:<.*?>)?\(/g)) {
    const gives = entries.find((entry) => !entry.owner && entry.name === called)?.gives;
    if (gives && entries.some((entry) => entry.owner === gives) && !declaration.includes("yield")) return gives;
  }
  return undefined;
}

function help({ signature, doc }: Entry): HTMLElement {
  return h("div", { class: "help" }, h("code", { class: "signature" }, signature), doc && h("p", {}, ...prose(doc)));
}

/** The change that imports `entry`, unless the file does. */
function importOf(source: string, { name, isType }: Entry): ChangeSpec {
  const item = isType ? `type ${name}` : name;
  const match = /import\s*\{([^}]*?)(,?\s*)\}\s*from\s*["']hocket["']/d.exec(source);
  const [names, end] = [match?.[1] ?? "", match?.indices?.[1]?.[1]];
  if (end === undefined) return { from: 0, insert: `import { ${item} } from "hocket";\n` };
  if (names.split(/\W+/).includes(name)) return [];
  return { from: end, insert: names.trim() ? `, ${item}` : ` ${item}` };
}

function completionOf(entry: Entry): Completion {
  const completion: Completion = { label: entry.name, info: () => help(entry), boost: entry.isType ? -1 : 1 };
  if (entry.owner) return completion;
  return {
    ...completion,
    detail: "hocket",
    apply(view, _, from, to) {
      const importing = /^\s*import\b/.test(view.state.doc.lineAt(from).text);
      const changes = importing ? [] : importOf(view.state.doc.toString(), entry);
      view.dispatch(insertCompletionText(view.state, entry.name, from, to), { changes });
    },
  };
}

export function completeHocket(context: CompletionContext): CompletionResult | null {
  const word = context.matchBefore(/[\w$]*/);
  const node = syntaxTree(context.state).resolveInner(context.pos, -1);
  const importing = node.parent?.name === "ImportGroup";
  if (!word || /^\d/.test(word.text) || (silentNodes.has(node.name) && !importing)) return null;
  const { entries, member } = candidates(context.state, word.from);
  if (!word.text && !member && !context.explicit) return null;
  const distinct = [...Map.groupBy(entries, (entry) => entry.name).values()].map(([first]) =>
    completionOf(first as Entry),
  );
  return { from: word.from, options: member ? distinct : [...distinct, ...keywords], validFor: /^[\w$]*$/ };
}

/** For Enter. It completes a name that has been begun, and leaves the key to make a new line after a whole one. */
export function completeOrBreak(view: EditorView): boolean {
  const { state } = view;
  const { head } = state.selection.main;
  const typed = /[\w$]*$/.exec(state.sliceDoc(state.doc.lineAt(head).from, head))?.[0] ?? "";
  const labels = currentCompletions(state).map(({ label }) => label);
  const isWhole = labels.includes(typed) || syntaxTree(state).resolveInner(head, -1).name === typed;
  const isBegun = !isWhole && labels[0]?.toLowerCase().startsWith(typed.toLowerCase());
  if (selectedCompletionIndex(state) || isBegun) return acceptCompletion(view);
  // Accepting the very name still imports it.
  if (labels[0] === typed) acceptCompletion(view);
  closeCompletion(view);
  return false;
}

export const hoverHelp = hoverTooltip(({ state }, position, side) => {
  const node = syntaxTree(state).resolveInner(position, side);
  if (!/^(VariableName|PropertyName|TypeName)$/.test(node.name) && node.parent?.name !== "ImportGroup") return null;
  const name = state.sliceDoc(node.from, node.to);
  const entry = candidates(state, node.from).entries.find((candidate) => candidate.name === name);
  return entry ? { pos: node.from, end: node.to, above: true, create: () => ({ dom: help(entry) }) } : null;
});
