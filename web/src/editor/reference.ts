// Reads the `hocket` module's declarations, for completion and hover help.

import { typescriptLanguage } from "@codemirror/lang-javascript";

export interface Entry {
  name: string;
  /** The interface or namespace that it is a member of; "" for an export of the module. */
  owner: string;
  signature: string;
  doc: string;
  /** The name of the type that it gives, such as "Mutex". */
  gives: string;
  isType: boolean;
}

type SyntaxNode = ReturnType<typeof typescriptLanguage.parser.parse>["topNode"];

const containers = new Set(["InterfaceDeclaration", "ClassDeclaration", "NamespaceDeclaration"]);
const declarations = new Set([
  ...containers,
  "AmbientFunctionDeclaration",
  "FunctionDeclaration",
  "VariableDeclaration",
  "TypeAliasDeclaration",
  "MethodType",
  "PropertyType",
  "MethodDeclaration",
  "PropertyDeclaration",
]);

export function readReference(text: string): Entry[] {
  // Without their wrappers, the parts are one ordinary module.
  const source = text
    .replace(/^declare module .*\{$|^\}$/gm, "")
    .replace(/^ {2}(export )?(?=function|const)/gm, "declare ");
  const slice = (node: SyntaxNode | null) => (node ? source.slice(node.from, node.to) : "");
  const entries: Entry[] = [];

  function visit(node: SyntaxNode, owner: string): void {
    const named =
      node.getChild("VariableDefinition") ?? node.getChild("TypeDefinition") ?? node.getChild("PropertyDefinition");
    if (declarations.has(node.name) && named) {
      const container = containers.has(node.name);
      const whole = slice(node).replace(/\/\*\*.*?\*\//gs, "");
      entries.push({
        name: slice(named),
        owner,
        signature: (container ? whole.replace(/\s*\{.*/s, "") : whole).replace(/\s+/g, " ").replace(/;$/, ""),
        doc: docBefore(source, node.from),
        gives: /\w+/.exec(slice(node.getChild("TypeAnnotation")))?.[0] ?? "",
        isType: named.name === "TypeDefinition",
      });
      if (!container && node.name !== "VariableDeclaration") return;
      owner = slice(named);
    }
    for (let child = node.firstChild; child; child = child.nextSibling) visit(child, owner);
  }

  visit(typescriptLanguage.parser.parse(source).topNode, "");
  return entries;
}

function docBefore(source: string, position: number): string {
  const start = source.lastIndexOf("/**", position);
  const comment = /^\/\*\*((?:(?!\*\/).)*)\*\/\s*(?:export |declare )*$/s.exec(source.slice(start, position));
  return (comment?.[1] ?? "")
    .replace(/^\s*\* ?/gm, "")
    .replace(/(?<=\S)\n(?=\S)/g, " ")
    .trim();
}
