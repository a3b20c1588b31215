// Trace files that the visitor opens.

import { chunksOf } from "../engine/lines.ts";
import { plural } from "../format.ts";
import { statusOf } from "../runner.ts";
import type { Status } from "../store.ts";
import { tallyOf, troublesOf } from "../trace/failures.ts";
import { TraceReader } from "../trace/reader.ts";
import type { Trace } from "../trace/trace.ts";
import { type TaskDocument, toDocument } from "./document.ts";
import { recordingNamed } from "./recordings.ts";

const largestTrace = 500 * 2 ** 20;

/** Throws unless the file begins as a trace should. `damage` is why the rest could not be read. */
export async function readTrace(file: File): Promise<{ trace: Trace; damage: unknown }> {
  if (file.size > largestTrace) throw new Error("The page opens traces of up to 500 MiB. Trace a shorter run.");
  const reader = new TraceReader();
  const damage = await reader.read(chunksOf(file.stream())).catch((error: unknown) => error);
  if (!reader.trace) throw damage ?? new Error("The file is empty.");
  return { trace: reader.trace, damage };
}

export function documentOfTrace({ header: { file, source, imports } }: Trace): TaskDocument {
  const standIn = { file: "no-source.ts", source: "// This trace was not made by a task file, so it has no source.\n" };
  return toDocument(source ? { file, source, imports } : standIn);
}

export function statusOfTrace(name: string, trace: Trace, damage: unknown): Status {
  const [verdict] = trace.events("verdict");
  if (!verdict || damage) {
    return { tone: "plain", text: `Opened ${name}: ${plural(trace.length, "event")}, and no verdict.` };
  }
  const troubles = troublesOf(trace);
  const incomplete = verdict.text.startsWith("inconclusive") || troubles.some(({ fate }) => fate !== "retried");
  const told = verdict.text.replace(/^(bounded: [^;\n]*); /, "$1\n");
  const status = statusOf({ verdict: verdict.op, message: recordingNamed(name) ? told : `${name}: ${told}` });
  const remarks = [
    troubles.length > 0 && `The Failures tab lists ${tallyOf(troubles)}.`,
    trace.header.source && !trace.onServices && "Run replaces this trace by a simulation, with the default parameters",
  ];
  return {
    tone: incomplete && status.tone === "good" ? "unsure" : status.tone,
    text: [status.text, ...remarks.filter(Boolean)].join("\n"),
  };
}
