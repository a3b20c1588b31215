// The statements that a trace sent to real services, with their results, lock waits and transactions.

import { type Actor, actorsOf } from "./actors.ts";
import type { Trace } from "./trace.ts";

/** Events are named by their index, and -1 is one that never came. */
export interface Statement {
  task: number;
  sender: Actor | undefined;
  protocol: string;
  verb: string;
  text: string;
  arrived: number;
  /** When the server had its result, which is later than `arrived` if it waited. */
  answered: number;
  replied: number;
  result: string;
  failed: boolean;
  waits: LockWait[];
}

export interface LockWait {
  began: number;
  /** Whose lock it is; nobody's, in a wait for data. */
  holder: Actor | undefined;
}

export interface Transaction {
  first: Statement;
  /** Absent if it was still open at the end. */
  last?: Statement | undefined;
}

export interface Statements {
  /** By task, in the order of their arrival. */
  all: Map<number, Statement>;
  transactions: Transaction[];
}

const known = new WeakMap<Trace, Statements>();

/** Only for a trace that is whole, as an opened one is. */
export function statementsOf(trace: Trace): Statements {
  const statements = known.get(trace) ?? collect(trace);
  known.set(trace, statements);
  return statements;
}

function collect(trace: Trace): Statements {
  const actors = actorsOf(trace);
  const all = new Map<number, Statement>();
  for (const { index, task, op } of trace.events("arrive")) {
    if (!actors.isStatement(task)) continue;
    const { name: verb, text } = trace.event(trace.spawnOf(task));
    const changes = (trace.tasks.get(task)?.changes ?? []).filter((change) => change > index);
    const waits = changes.filter((change) => trace.kind(change) === "wait" && trace.op.get(change) === "await");
    all.set(task, {
      task,
      sender: actors.callerOf(task),
      protocol: trace.protocolOf(task),
      verb,
      text,
      arrived: index,
      answered: op === "lost" ? index : (changes.find((change) => trace.op.get(change) === "reply") ?? -1),
      replied: -1,
      result: op === "lost" ? "lost on its way" : "",
      failed: op === "lost",
      waits: waits.map((began) => {
        const [holder] = trace.event(began).tasks;
        return { began, holder: holder === undefined ? undefined : actors.callerOf(holder) };
      }),
    });
  }
  for (const { index, task, op, text } of trace.events("reply")) {
    const result = op === "lost" ? "its reply is lost" : text;
    Object.assign(all.get(task) ?? {}, { replied: index, result, failed: op !== "" });
  }
  const transactions = new Map<number, Transaction>();
  for (const { op, task, by } of trace.events("note")) {
    const first = all.get(by);
    if (first && (op === "begin" || op === "end"))
      transactions.set(by, { first, last: op === "end" ? all.get(task) : undefined });
  }
  return { all, transactions: [...transactions.values()] };
}

/** The statement whose arrival or reply is the turn in which an event happened. */
export function statementAt(trace: Trace, index: number): Statement | undefined {
  const step = trace.stepOf(index);
  return trace.onServices && step > 0 ? statementsOf(trace).all.get(trace.task.get(trace.endOf(step - 1))) : undefined;
}

export function describeLockWait({ holder }: LockWait): string {
  return holder ? `waits for ${holder.name}'s lock` : "waits at the server";
}
