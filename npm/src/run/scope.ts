// Whose code is running. The test runner shares the process, and has to keep its real timers and clock.

import { executionAsyncResource } from "node:async_hooks";
import { owner, processWide } from "./context.ts";
import type { Run, Scope } from "./run.ts";

export type Owned = { [owner]?: Scope | null | undefined };

interface Turn {
  /** The run whose callback is running, with its microtasks, while nothing else in the process can. */
  exclusive: Run | undefined;
  /** The run that drivers work for, if their loops and connections stem from an earlier one. */
  heir: Run | undefined;
}

export const turn = processWide<Turn>("turn");

/**
 * Gives null for the test runner's code. Code from before the search, such as a module's own loop, counts as
 * the body's when a turn wakes it.
 */
export function runningScope(): Scope | null | undefined {
  const scope = (executionAsyncResource() as Owned)[owner];
  if (scope === undefined) return turn.exclusive?.scope;
  return scope?.run.over && turn.heir ? turn.heir.scope : scope;
}

export const currentScope = (): Scope | undefined => runningScope() ?? undefined;

/** The run that the running code belongs to, unless that is over. */
export function currentRun(): Run | undefined {
  const run = currentScope()?.run;
  return run?.over ? undefined : run;
}

/** The scope of a function that works only in a search. */
export function scopeFor(what: string): Scope {
  const scope = currentScope();
  if (!scope) throw new Error(`${what} works only within the body of explore(); move it there`);
  return scope;
}
