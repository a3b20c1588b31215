// Files that the visitor opens or saves.

import { download } from "../dom.ts";
import { chunksOf } from "../engine/lines.ts";
import type { Transport } from "../engine/transport.ts";
import { messageOf, plural } from "../format.ts";
import { shown, statusOf } from "../runner.ts";
import type { State, Status, Store } from "../store.ts";
import { looksLikeTrace, TraceReader } from "../trace/reader.ts";
import type { Trace } from "../trace/trace.ts";
import { notify } from "../views/notice.ts";
import { toDocument } from "./document.ts";
import type { Workspace } from "./workspace.ts";

const largestTrace = 500 * 2 ** 20;
const largestTaskFile = 2 * 2 ** 20;

const isTaskFile = (file: File) => /\.m?[jt]s$/i.test(file.name);
const isTrace = async (file: File) => looksLikeTrace(await file.slice(0, 100).text());

export async function canOpen(file: File): Promise<boolean> {
  return isTaskFile(file) || (await isTrace(file));
}

/** Opens a trace or a task file. A file that is neither changes nothing. */
export async function openFile(file: File, store: Store, workspace: Workspace): Promise<void> {
  try {
    if (await isTrace(file)) await openTrace(file, store, workspace);
    else if (!isTaskFile(file)) {
      throw new Error("It is neither a Hocket trace nor a task file ending in .ts or .js.");
    } else if (file.size > largestTaskFile) throw new Error("A task file may have up to 2 MB.");
    else workspace.open(toDocument({ file: file.name, source: await textOf(file) }));
  } catch (error) {
    notify(`${file.name}: ${messageOf(error)}`);
  }
}

export async function textOf(file: File): Promise<string> {
  const bytes = await file.arrayBuffer();
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error("The page reads plain text in UTF-8. Unpack the file, or save it as UTF-8.");
  }
}

async function openTrace(file: File, store: Store, workspace: Workspace): Promise<void> {
  if (file.size > largestTrace) throw new Error("The page opens traces of up to 500 MB. Trace a shorter run.");
  const reader = new TraceReader();
  try {
    await reader.read(chunksOf(file.stream()));
  } finally {
    // A trace that was cut short, as by a kill, is shown as far as it goes.
    const { trace } = reader;
    if (trace) {
      const { source, file: name } = trace.header;
      const standIn = {
        file: "no-source.ts",
        source: "// This trace was not made by a task file, so it has no source.\n",
      };
      workspace.openIdle(toDocument(source ? { file: name, source } : standIn));
      store.set({ ...shown(trace), status: statusOfFile(file.name, trace), wide: !source });
    }
  }
}

function statusOfFile(name: string, trace: Trace): Status {
  const [verdict] = trace.events("verdict");
  if (!verdict) return { tone: "plain", text: `Opened ${name}: ${plural(trace.length, "event")}.` };
  const rerun = trace.header.source ? "\nRun replaces this trace by a simulation, with the default parameters" : "";
  return statusOf({ verdict: verdict.op, message: `${name}: ${verdict.text}${rerun}` });
}

export function baseName({ file }: State): string {
  return file.replace(/\.[^.]*$/, "");
}

export function saveSource({ file, source }: State): void {
  download(file, new Blob([source]));
}

export function saveTrace(state: State): void {
  download(`${baseName(state)}.trace`, bytesOf(state));
}

export async function savePerfetto(state: State, transport: Transport): Promise<void> {
  const parts: BlobPart[] = [];
  for await (const part of transport.post("perfetto", bytesOf(state), new AbortController().signal)) {
    parts.push(part);
  }
  download(`${baseName(state)}.perfetto.json`, new Blob(parts, { type: "application/json" }));
}

function bytesOf({ trace, stale }: State): Blob {
  if (!trace.bytes || stale) throw new Error("There is no finished trace yet. Press Run, and wait for its end.");
  return trace.bytes;
}
