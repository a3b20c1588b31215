// Events in words.

import { count, duration } from "../format.ts";
import type { Trace } from "./trace.ts";

export interface Step {
  task: number;
  /** Such as "lock fork 1" or "set total = 3". */
  action: string;
  /** The line of the task file at which it ended, or 0. */
  line: number;
}

/** How far into one turn to look for its end. */
const longestTurn = 10_000;

/** What happened in a step, counted from 1. */
export function describeStep(trace: Trace, step: number): Step {
  const first = trace.endOf(step - 1);
  const task = trace.task.get(first);
  if (!trace.turns) return { task, action: describeEvent(trace, first), line: lineOf(trace, first) };
  let [detail, line] = ["", lineOf(trace, first)];
  const end = Math.min(trace.endOf(step), first + longestTurn);
  for (let index = first + 1; index < end; index++) {
    const kind = trace.kind(index);
    if (kind === "verdict" && trace.op.get(index) !== "ok" && trace.op.get(index) !== "interrupted") {
      return { task, action: `fails: ${trace.op.get(index)}`, line: lineOf(trace, index) || line };
    }
    if (trace.task.get(index) !== task) continue;
    line = lineOf(trace, index) || line;
    if (kind === "set") detail = ` = ${trace.text.get(index)}`;
    else if (kind === "send") detail = ` ← ${trace.text.get(index)}`;
    else if (kind === "recv") detail = ` → ${trace.text.get(index)}`;
    else if (kind === "end") return { task, action: trace.op.get(index), line };
    else if (kind === "yield" || kind === "wait") return { task, action: operation(trace, index) + detail, line };
  }
  return { task, action: "runs", line };
}

/** The event's line, if it is in the task file itself. */
export function lineOf(trace: Trace, index: number): number {
  return trace.file.get(index) ? 0 : trace.line.get(index);
}

function operation(trace: Trace, index: number): string {
  return `${trace.op.get(index) || "yield"} ${trace.objectName(trace.object.get(index))}`.trim();
}

/** What the task of a wait event waits for. */
export function describeWait(trace: Trace, index: number): string {
  const { text, due, op } = trace.event(index);
  return text || (due ? `${op} until ${duration(due)}` : operation(trace, index));
}

/** The job or task of an occupy event. */
export function occupant(trace: Trace, index: number): string {
  return trace.name.get(index) || trace.taskName(trace.task.get(index));
}

/** The name of a core or worker. */
export function laneName(trace: Trace, object: number, lane: number): string {
  const { type, name } = trace.objects.get(object) ?? {};
  return `${type === "cpu" ? "core" : name} ${lane}`;
}

function describeEvent(trace: Trace, index: number): string {
  const { kind, object, lane, name, op, text, value } = trace.event(index);
  if (kind === "occupy") return `${laneName(trace, object, lane)} starts ${occupant(trace, index)}`;
  if (kind === "vacate") return `${laneName(trace, object, lane)}: ${op} ${text}`;
  if (kind === "gauge" || kind === "sample") return `${name} is ${count(value)}`;
  return [kind, op, name, text].filter(Boolean).join(" ");
}
