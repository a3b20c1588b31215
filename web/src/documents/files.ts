// Files that the visitor opens or saves.

import { download } from "../dom.ts";
import type { Transport } from "../engine/transport.ts";
import { messageOf } from "../format.ts";
import type { State } from "../store.ts";
import { looksLikeTrace } from "../trace/reader.ts";
import { notify } from "../views/notice.ts";
import { fileText, toDocument } from "./document.ts";
import type { Workspace } from "./workspace.ts";

/** The engine's limit. */
const largestTaskFile = 32 * 2 ** 20;

const isTaskFile = (file: File) => /\.m?[jt]s$/i.test(file.name);
const isTrace = async (file: File) => looksLikeTrace(await file.slice(0, 100).text());

export async function canOpen(file: File): Promise<boolean> {
  return isTaskFile(file) || (await isTrace(file));
}

/** Opens a trace or a task file. A file that is neither changes nothing. */
export async function openFile(file: File, workspace: Workspace): Promise<void> {
  try {
    if (await isTrace(file)) await workspace.openTrace(file);
    else if (!isTaskFile(file)) {
      throw new Error(
        "It is neither a Hocket trace, nor a task file ending in .ts or .js, nor a log such as .log or .csv.",
      );
    } else if (file.size > largestTaskFile) throw new Error("A task file may have up to 32 MiB.");
    else workspace.open(toDocument({ file: file.name, source: await textOf(file, { ignoreBOM: true }) }));
  } catch (error) {
    notify(`${file.name}: ${messageOf(error)}`);
  }
}

export async function textOf(file: File, options: TextDecoderOptions = {}): Promise<string> {
  const bytes = await file.arrayBuffer();
  try {
    return new TextDecoder("utf-8", { ...options, fatal: true }).decode(bytes);
  } catch {
    throw new Error("The page reads plain text in UTF-8. Unpack the file, or save it as UTF-8.");
  }
}

export function baseName({ file }: State): string {
  return file.replace(/\.[^.]*$/, "");
}

export function saveSource(state: State): void {
  download(state.file, new Blob([fileText(state)]));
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
