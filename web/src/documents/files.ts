// Files that the visitor opens or saves.

import type { App } from "../app.ts";
import { download } from "../dom.ts";
import type { Transport } from "../engine/transport.ts";
import { messageOf } from "../format.ts";
import { sizeLogs } from "../size/open.ts";
import type { State } from "../store.ts";
import { looksLikeTrace } from "../trace/reader.ts";
import { notify } from "../views/notice.ts";
import { fileName, fileText, type TaskDocument, toDocument } from "./document.ts";

/** The engine's limit. */
const largestTaskFile = 32 * 2 ** 20;

export const isTaskFile = (file: File) => /\.[cm]?[jt]sx?$/i.test(file.name);
export const isTrace = async (file: File) => looksLikeTrace(await file.slice(0, 100).text());

const code = /^\s*(import|export|const|let|async|function)\b.*[;{(=]|^\s*console\.log\(/m;
/** A date with a time, a time of day with its seconds, or seconds since 1970. */
const time = /\d[T :]\d\d:\d\d|\b\d\d:\d\d:\d\d|\b1\d{9}/;
const timingColumn = /time|start|arriv|durat|latenc|elapsed|(\b|_)(ms|ts|at)\b/i;

/** What a file is, by its first bytes. */
async function kindOf(file: File): Promise<"trace" | "program" | "log" | undefined> {
  const head = file.slice(0, 16_384);
  const [a, b] = new Uint8Array(await head.arrayBuffer());
  // Without its zeros, UTF-16 is legible enough for this.
  const text = (await head.text()).replaceAll("\0", "");
  const lines = text.split(/[\r\n]+/).filter((line) => line.trim() && !line.startsWith("#"));
  const isGzipOrZstd = (a === 0x1f && b === 0x8b) || (a === 0x28 && b === 0xb5);
  if (looksLikeTrace(text)) return "trace";
  if (isGzipOrZstd) return "log";
  if (isTaskFile(file) || code.test(text)) return "program";
  const isTable = /[,;\t]/.test(lines[0] ?? "") && timingColumn.test(lines[0] ?? "") && /\d/.test(lines[1] ?? "");
  return isTable || lines.filter((line) => time.test(line)).length > lines.length / 4 ? "log" : undefined;
}

/** Opens traces, programs and logs. A file that is none of those changes nothing. */
export async function openFiles(files: File[], { workspace, transport }: App): Promise<void> {
  const [file] = files;
  if (!file) return;
  try {
    const kind = await kindOf(file);
    if (kind === "trace") await workspace.openTrace(file);
    else if (kind === "log") sizeLogs(transport, files);
    else if (kind === "program") workspace.open(await readProgram(file));
    else {
      throw new Error(
        "It is neither a Hocket trace, nor a program, nor a log with times in it. To read it as a log all the same, " +
          "choose “Size a pool from a log” in the menu. Input for a job goes on the Map/reduce tab.",
      );
    }
  } catch (error) {
    notify(`${file.name}: ${messageOf(error)}`);
  }
}

async function readProgram(file: File): Promise<TaskDocument> {
  if (file.size > largestTaskFile) throw new Error("A task file may have up to 32 MiB.");
  const name = isTaskFile(file) ? file.name : `${file.name}.ts`;
  return toDocument({ file: name, source: await textOf(file, { ignoreBOM: true }) });
}

export async function textOf(file: File, options: TextDecoderOptions = {}): Promise<string> {
  const bytes = await file.arrayBuffer();
  try {
    return new TextDecoder("utf-8", { ...options, fatal: true }).decode(bytes);
  } catch {
    throw new Error("The page reads plain text in UTF-8. Unpack the file, or save it as UTF-8.");
  }
}

export function baseName(state: State): string {
  return fileName(state).replace(/^\.+|\.[^.]*$/g, "") || "main";
}

export function saveSource(state: State): void {
  download(fileName(state), new Blob([fileText(state)]));
}

export async function saveTrace(state: State): Promise<void> {
  download(`${baseName(state)}.trace`, await bytesOf(state));
}

export async function savePerfetto(state: State, transport: Transport): Promise<void> {
  const parts: BlobPart[] = [];
  for await (const part of transport.post("perfetto", await bytesOf(state), new AbortController().signal)) {
    parts.push(part);
  }
  download(`${baseName(state)}.perfetto.json`, new Blob(parts, { type: "application/json" }));
}

function bytesOf({ trace, stale, unstarted, running }: State): Promise<Blob> {
  if (running || stale || unstarted || trace.header.file === undefined) {
    throw new Error("There is no finished trace yet. Press Run, and wait for its end.");
  }
  return trace.closed;
}
