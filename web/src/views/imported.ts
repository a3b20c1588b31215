import type { App } from "../app.ts";
import { importsOf } from "../documents/imports.ts";
import { h } from "../dom.ts";
import { clip, messageOf } from "../format.ts";
import { openDialog } from "./dialog.ts";
import { notify } from "./notice.ts";

const linesAround = 10;

/** Shows a line of an imported file. The editor holds only the task file. */
export async function showImport(app: App, file: string, line: number): Promise<void> {
  try {
    const text = (await importsOf(app))[file];
    if (text === undefined) throw new Error(`Open ${file} in your own editor, at line ${line}.`);
    const first = Math.max(1, line - linesAround);
    const lines = text.split("\n").slice(first - 1, line + linesAround);
    const items = lines.map((code, place) =>
      h("li", { "aria-current": first + place === line && "true" }, clip(code, 300)),
    );
    openDialog(file, "imported", h("ol", { start: first }, ...items));
  } catch (error) {
    notify(messageOf(error));
  }
}
