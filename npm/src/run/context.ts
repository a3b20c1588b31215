// Marks on Node's async resources, which say whose code a callback is.

import { AsyncResource } from "node:async_hooks";
import { runInThisContext } from "node:vm";

/** An async resource holds the scope that made it under this key. Null marks the test runner's. */
export const owner: unique symbol = Symbol.for("hocket.scope");

/** Jest gives each test file its own globals, and a copy of `process` that gets no events. */
export const mainGlobal: typeof globalThis & { [key: symbol]: unknown } = runInThisContext("globalThis");

/** Gives the one object of that name in the process. Resetting a runner's modules loads this package again. */
export function processWide<T extends object>(name: string): Partial<T> {
  const key = Symbol.for(`hocket.${name}`);
  mainGlobal[key] ??= {};
  return mainGlobal[key] as Partial<T>;
}

/** Keeps the present AsyncLocalStorage stores, to run something in them later as the scope's code. */
export function capture(scope: object | null | undefined): AsyncResource {
  const resource: AsyncResource & { [owner]?: object | null | undefined } = new AsyncResource("Hocket", {
    requireManualDestroy: true,
  });
  resource[owner] = scope;
  return resource;
}

/** Runs work as the test runner's. */
export function outside<T>(work: () => T): T {
  return capture(null).runInAsyncScope(work);
}
