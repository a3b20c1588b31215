// Events in words.

import { count, duration } from "../format.ts";
import { countBelow } from "./column.ts";
import type { Kind } from "./event.ts";
import type { Trace } from "./trace.ts";

export interface Step {
  task: number;
  /** Such as "lock fork 1" or "set total = 3"; and its parts, of which the last two may be empty. */
  action: string;
  op: string;
  object: string;
  value: string;
  /** The line of the task file at which it ended, or 0. */
  line: number;
  /** That line in words, also if it is in another file; or "". */
  place: string;
}

/** How far into one turn to look for its end. */
const longestTurn = 10_000;
const signs: Partial<Record<Kind, string>> = { set: "=", send: "←", recv: "→" };

/** What happened in a step, counted from 1. */
export function describeStep(trace: Trace, step: number): Step {
  const first = trace.endOf(step - 1);
  const task = trace.task.get(first);
  let [sign, value, line, place] = ["", "", lineOf(trace, first), placeOf(trace, first)];
  let fault = "";
  const told = (done: string, object = ""): Step => {
    const op = fault ? `${done} (${fault})` : done;
    const action = [op, object, sign, value].filter(Boolean).join(" ");
    return { task, action, op, object, value, line, place };
  };
  if (!trace.turns) return told(describeEvent(trace, first));
  const end = Math.min(trace.endOf(step), first + longestTurn);
  for (let index = first + 1; index < end; index++) {
    const [kind, op] = [trace.kind(index), trace.op.get(index)];
    if (kind !== "verdict" && trace.task.get(index) !== task) continue;
    line = lineOf(trace, index) || line;
    place = placeOf(trace, index) || place;
    if (kind === "yield" && op === "get") [sign, value] = ["→", valueAt(trace, index)];
    if (kind === "fault") [fault, sign, value] = [op, "←", trace.text.get(index)];
    else if (kind === "set" && op === "changed") continue;
    else if (kind in signs) [sign, value] = [signs[kind] ?? "", trace.text.get(index)];
    else if (kind === "end" || kind === "verdict") return told(op);
    else if (kind === "yield" || kind === "wait") return told(op || "yield", targetOf(trace, index));
  }
  return told("runs");
}

/** What the shared value of an event held at that moment. */
function valueAt(trace: Trace, index: number): string {
  const values = trace.objects.get(trace.object.get(index))?.values ?? [];
  return trace.text.get(values[countBelow(values, index) - 1] ?? index);
}

/** The object of an operation, or the one task that it waits for. */
function targetOf(trace: Trace, index: number): string {
  const { object, tasks } = trace.event(index);
  return !object && tasks.length === 1 ? trace.taskName(tasks[0] ?? 0) : trace.objectName(object);
}

/** The event's line, if it is in the task file itself. */
export function lineOf(trace: Trace, index: number): number {
  return trace.file.get(index) ? 0 : trace.line.get(index);
}

/** Such as "line 3", or "visits.js:3" in an imported file; "" for an event with no line. */
export function placeOf(trace: Trace, index: number): string {
  return placeName({ file: trace.file.get(index), line: trace.line.get(index) });
}

export function placeName({ file, line }: { file?: string; line?: number }): string {
  if (!line) return "";
  return file ? `${file}:${line}` : `line ${line}`;
}

/** What the task of a wait event waits for, such as "for room in pipe". */
export function describeWait(trace: Trace, index: number): string {
  const { text, due, op } = trace.event(index);
  if (op === "sleep") return `until ${duration(due)}`;
  return text ? `for ${text}` : `in ${op}`;
}

/** The job or task of an occupy event. */
export function occupant(trace: Trace, index: number): string {
  return trace.name.get(index) || trace.taskName(trace.task.get(index));
}

/** The name of a core or worker. */
export function laneName(trace: Trace, object: number, lane: number): string {
  const { type, name = "" } = trace.objects.get(object) ?? {};
  if (type === "cpu") return `core ${lane}`;
  return /\d$/.test(name) ? `${name}, worker ${lane}` : `${name} ${lane}`;
}

function describeEvent(trace: Trace, index: number): string {
  const { kind, object, lane, name, op, text, value } = trace.event(index);
  if (kind === "occupy") return `${laneName(trace, object, lane)} starts ${occupant(trace, index)}`;
  if (kind === "vacate") return `${laneName(trace, object, lane)}: ${op} ${text}`;
  if (kind === "gauge" || kind === "sample") return `${name} is ${count(value)}`;
  return [kind, op, name, text].filter(Boolean).join(" ");
}
