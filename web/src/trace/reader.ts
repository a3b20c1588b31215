import type { RunResult } from "../api.ts";
import { lineBatches } from "../engine/lines.ts";
import type { Bytes } from "../engine/transport.ts";
import { count } from "../format.ts";
import type { Header, WrittenEvent } from "./event.ts";
import { Trace } from "./trace.ts";

const format = "hocket-trace";
const version = 1;
/** Chunks are moved into a Blob, out of the page's heap, this many at a time. */
const chunksPerBlob = 256;

type Line = WrittenEvent & Header & { format?: string; version?: number; result?: RunResult };

/** Reads a trace file, or the answer to a run. After an error, `trace` holds what came before it. */
export class TraceReader {
  trace: Trace | undefined;
  result: RunResult | undefined;
  private lines = 0;
  private parts: BlobPart[] = [];
  private resultBytes = 0;

  async read(chunks: AsyncIterable<Bytes>): Promise<void> {
    try {
      for await (const batch of lineBatches(this.keeping(chunks))) {
        for (const line of batch) this.take(line);
      }
    } finally {
      if (this.trace) this.trace.bytes = new Blob(this.parts).slice(0, -this.resultBytes || undefined);
    }
  }

  private async *keeping(chunks: AsyncIterable<Bytes>): AsyncGenerator<Bytes> {
    for await (const chunk of chunks) {
      if (this.parts.push(chunk) > chunksPerBlob) this.parts = [new Blob(this.parts)];
      yield chunk;
    }
  }

  private take(text: string): void {
    const line = parse(text);
    this.lines++;
    if (line?.result) {
      this.result = line.result;
      this.resultBytes = new TextEncoder().encode(`${text}\n`).length;
    } else if (!this.trace) this.trace = open(line);
    else if (line) this.trace.add(line);
    else throw new Error(`Line ${count(this.lines)} of the trace is damaged or cut short.`);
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
  return new Trace({ file: String(first.file ?? ""), source: String(first.source ?? ""), real: Boolean(first.real) });
}
