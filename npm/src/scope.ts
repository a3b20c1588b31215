// Whose code is running. The test runner shares the process, and has to keep its real timers and clock.

import { AsyncResource, executionAsyncResource } from "node:async_hooks";
import { runInThisContext } from "node:vm";
import type { Call } from "./call.ts";
import type { Run } from "./run.ts";
import type { Search } from "./search.ts";

/** The body of one schedule, or one call of a service in it, with all that its callbacks lead to. */
export interface Scope {
  readonly run: Run;
  readonly call?: Call;
}

/** An async resource holds the scope that made it under this key. Null marks the test runner's. */
export const owner: unique symbol = Symbol.for("hocket.scope");
export type Owned = { [owner]?: Scope | null | undefined };

/** Jest gives each test file its own globals, and a copy of `process` that gets no events. */
export const mainGlobal: typeof globalThis & { [key: symbol]: unknown } = runInThisContext("globalThis");

interface Shared {
  search?: Search | undefined;
  /** The run whose turn is going on, while nothing else in the process can run. */
  exclusive?: Run | undefined;
}

/** There is one for the process, since resetting a runner's modules loads this one again. */
const key = Symbol.for("hocket.state");
mainGlobal[key] ??= {};
export const shared = mainGlobal[key] as Shared;

/** Code from before the search, such as a module's own loop, counts as the body's when a turn wakes it. */
export function currentScope(): Scope | undefined {
  const scope = (executionAsyncResource() as Owned)[owner];
  return scope === undefined ? shared.exclusive?.scope : (scope ?? undefined);
}

/** Keeps the present AsyncLocalStorage stores, to run something in them later as the scope's code. */
export function capture(scope: Scope | null): AsyncResource {
  const resource: AsyncResource & Owned = new AsyncResource("Hocket", { requireManualDestroy: true });
  resource[owner] = scope;
  return resource;
}

/** Runs work as the test runner's. */
export function outside<T>(work: () => T): T {
  return capture(null).runInAsyncScope(work);
}

/** The scope of a function that works only in a search. */
export function scopeFor(what: string): Scope {
  const scope = currentScope();
  if (!scope) throw new Error(`${what} works only within the body of explore(); move it there`);
  return scope;
}
