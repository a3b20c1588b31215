import type { RunResult } from "../api.ts";
import { lineBatches } from "../engine/lines.ts";
import type { Bytes } from "../engine/transport.ts";
import { count } from "../format.ts";
import type { Header, WrittenEvent } from "./event.ts";
import { Trace } from "./trace.ts";

const format = "hocket-trace";
const version = 1;
/** Lines are moved into a Blob, out of the page's heap, this many batches at a time. */
const batchesPerBlob = 256;

type Line = WrittenEvent & Header & { format?: string; version?: number; result?: RunResult };

/** Reads a trace file, or the answer to a run. After an error, `trace` holds what came before it. */
export class TraceReader {
  trace: Trace | undefined;
  result: RunResult | undefined;
  private lines = 0;
  /** The lines that were understood, so that the trace is saved whole wherever it broke off. */
  private parts: BlobPart[] = [];

  /** With `isRun`, a trace that breaks off is closed by a verdict that says so. */
  async read(chunks: AsyncIterable<Bytes>, isRun = false): Promise<void> {
    let taken: string[] = [];
    try {
      for await (const batch of lineBatches(chunks)) {
        for (const line of batch) if (this.take(line)) taken.push(line);
        this.keep(taken);
        taken = [];
      }
    } finally {
      this.keep(taken);
      const { trace } = this;
      if (isRun && trace?.indexes("verdict").length === 0) {
        const text = "The run was stopped before its end.";
        this.keep([JSON.stringify({ kind: "verdict", at: trace.duration, op: "interrupted", text })]);
      }
      trace?.close(new Blob(this.parts));
    }
  }

  private keep(lines: string[]): void {
    if (lines.length > 0) this.parts.push(`${lines.join("\n")}\n`);
    if (this.parts.length > batchesPerBlob) this.parts = [new Blob(this.parts)];
  }

  /** Says whether the line is part of the trace. */
  private take(text: string): boolean {
    const line = parse(text);
    this.lines++;
    if (line?.result) this.result = line.result;
    else if (!this.trace) this.trace = open(line);
    else if (line) this.trace.add(line);
    else throw new Error(`Line ${count(this.lines)} of the trace is damaged or cut short.`);
    return !line?.result;
  }
}

/** Whether a file that starts with `text` is meant to be a trace. */
export function looksLikeTrace(text: string): boolean {
  return /^\s*\{\s*"format"\s*:\s*"hocket-trace"/.test(text);
}

function parse(text: string): Line | undefined {
  try {
    return JSON.parse(text) ?? undefined;
  } catch {
    return undefined;
  }
}

function open(first: Line | undefined): Trace {
  if (first?.format !== format) throw new Error("This is not a Hocket trace: its first line is no trace header.");
  if (Number(first.version) > version) {
    throw new Error(`The trace has version ${first.version}, and this page reads up to ${version}. Reload the page.`);
  }
  const { file, source, imports, real } = first;
  return new Trace({ file: String(file ?? ""), source: String(source ?? ""), imports, real: Boolean(real) });
}
