// The globals that a search replaces. Each replacement acts as the original for all but a schedule's own
// code, also after the search, since a module may have kept it.

import { performance as nodePerformance } from "node:perf_hooks";
import { format } from "node:util";
import { mainGlobal, outside } from "../run/context.ts";
import type { Run } from "../run/run.ts";
import { currentRun, currentScope, turn } from "../run/scope.ts";
import * as mistakes from "../text/mistakes.ts";
import { here } from "../text/places.ts";
import { callingFile, isDriver, ofBookkeeper } from "./callers.ts";
import { isMock, type Patches } from "./patches.ts";

/** A driver reads the clock for its connections, which differ from run to run, so that must not count. */
function readClock(run: Run): number {
  const call = currentScope()?.call;
  const ofDriver = call ? call.real || isDriver(callingFile()) : run.session.isDriver();
  return run.readClock(!ofDriver && !ofBookkeeper());
}

const dateOf = (run: Run) => (run.epoch ?? run.go.epoch()) + Math.floor(readClock(run));

/** Reads a monotonic clock. With real services no two readings are equal, since packages make unique keys of them. */
function nanos(run: Run, clock: "performance" | "hrtime"): bigint {
  const { monotonic } = run;
  if (!monotonic) return BigInt(Math.round((run.go.uptime() + readClock(run)) * 1e6));
  monotonic.readings++;
  return monotonic[clock] + BigInt(Math.round(readClock(run) * 1e6) + monotonic.readings * 1000);
}

export function replaceGlobals(patches: Patches, showPrints: boolean): void {
  replaceClocks(patches);
  virtual(patches, Math, "random", (run) => run.go.random());
  replaceConsole(patches, showPrints);
  replaceFetch(patches);
  catchErrors(patches);
}

/** Replaces a function for a schedule's code. A driver keeps the real one, as its connections outlive the schedule. */
function virtual(
  patches: Patches,
  target: object,
  key: string,
  replacement: (run: Run, ...args: never[]) => unknown,
): void {
  patches.wrap(
    target,
    key,
    (original) =>
      function wrapper(...args) {
        const run = currentRun();
        if (!run || run.session.isDriver(wrapper)) return original.apply(target, args);
        return replacement(run, ...(args as never[]));
      },
  );
}

function replaceClocks(patches: Patches): void {
  const RealDate = Date;
  const VirtualDate = new Proxy(RealDate, {
    construct(_, args, target) {
      const run = args.length === 0 && currentRun();
      return Reflect.construct(RealDate, run ? [dateOf(run)] : args, target === VirtualDate ? RealDate : target);
    },
    apply: (): string => String(new VirtualDate()),
  }) as DateConstructor;
  patches.wrap(RealDate, "now", (original) => () => {
    const run = currentRun();
    return run ? dateOf(run) : original();
  });
  patches.set(RealDate.prototype, "constructor", VirtualDate);
  patches.set(globalThis, "Date", VirtualDate);
  for (const clock of new Set([performance, nodePerformance]))
    virtual(patches, clock, "now", (run) => Number(nanos(run, "performance")) / 1e6);

  virtual(patches, process, "hrtime", (run, [seconds, rest]: [number, number] = [0, 0]) => {
    const since = Number(nanos(run, "hrtime") - BigInt(seconds) * 1_000_000_000n - BigInt(rest));
    return [Math.floor(since / 1e9), since % 1e9];
  });
  virtual(patches, process.hrtime, "bigint", (run) => nanos(run, "hrtime"));
}

/** A thousand schedules would print a thousand times. What they print goes into the outcome and the story. */
function replaceConsole(patches: Patches, showPrints: boolean): void {
  for (const name of ["log", "info", "debug", "warn", "error"]) {
    patches.wrap(console, name, (original) => (...args) => {
      const run = currentRun();
      run?.print(format(...args), name !== "warn" && name !== "error");
      if (!run || showPrints) outside(() => original.apply(console, args));
    });
  }
}

function replaceFetch(patches: Patches): void {
  const original = globalThis.fetch;
  const replacement: typeof fetch = (...args) => {
    const [run, scope] = [currentRun(), currentScope()];
    if (run?.fetch && scope?.call?.service.options.io !== true) return run.fetch(...args);
    if (!run || scope?.call || run.session.options.services) return original(...args);
    run.session.abandon(mistakes.unmockedFetch, here());
    return new Promise(() => {});
  };
  // A mock of the test's own answers until mockFetch is called, and keeps its methods.
  const mock = new Proxy(original ?? replacement, {
    apply: (_, __, args: Parameters<typeof fetch>) => (currentRun()?.fetch ? replacement : original)(...args),
  });
  patches.set(globalThis, "fetch", isMock(original) ? mock : replacement);

  // Node loads these when they are first used, and then compiles some WebAssembly in the background.
  for (const name of ["Request", "Response", "Headers", "FormData"]) {
    const { get, set } = Object.getOwnPropertyDescriptor(globalThis, name) ?? {};
    if (get && set) patches.define(globalThis, name, { get: () => outside(() => get.call(globalThis)), set });
  }
}

/** Keeps a schedule's uncaught errors from the test runner, which would report each of them. */
function catchErrors(patches: Patches): void {
  const caught = new WeakSet<object>();
  patches.wrap(
    mainGlobal.process,
    "emit",
    (original) =>
      function (this: unknown, event: string, ...args: unknown[]) {
        const [error, promise] = args;
        if (event === "rejectionHandled" && caught.has(error as object)) return true;
        const run = /^(unhandledRejection|uncaughtException)/.test(String(event))
          ? (turn.exclusive ?? currentRun())
          : undefined;
        if (!run?.inTurn) return original.call(this, event, ...args);
        const rejected = event === "unhandledRejection" || promise === "unhandledRejection";
        if (event === "unhandledRejection") caught.add(promise as object);
        run.fail(error, rejected ? "a promise that nothing handles" : "a callback");
        return true;
      },
  );
}
