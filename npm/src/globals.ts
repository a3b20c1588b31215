// The globals that a search replaces. Each replacement acts as the original for all but a schedule's own
// code, also after the search, since a module may have kept it.

import { Socket } from "node:net";
import { performance as nodePerformance } from "node:perf_hooks";
import { format } from "node:util";
import { Worker } from "node:worker_threads";
import * as mistakes from "./mistakes.ts";
import { here } from "./places.ts";
import type { Run } from "./run.ts";
import { currentScope, mainGlobal, outside, shared } from "./scope.ts";

// biome-ignore lint/suspicious/noExplicitAny: a replacement passes on whatever the original takes
type Method = (this: unknown, ...args: any[]) => unknown;

/** The run that the running code belongs to, if its turn is going on. */
function running(): Run | undefined {
  const run = currentScope()?.run;
  return run?.inTurn || run === shared.search?.run ? run : undefined;
}

const isMock = (value: unknown) => typeof value === "function" && "mock" in value;
const dateOf = (run: Run) => Math.floor(Number(run.search.options.epoch ?? 0) + run.now());

class Changes {
  private readonly undo: (() => void)[] = [];

  define(target: object, key: string, descriptor: PropertyDescriptor): void {
    const old = Object.getOwnPropertyDescriptor(target, key);
    if (old?.configurable === false) return;
    Object.defineProperty(target, key, { configurable: true, enumerable: old?.enumerable ?? false, ...descriptor });
    this.undo.push(() => (old ? Object.defineProperty(target, key, old) : Reflect.deleteProperty(target, key)));
  }

  set(target: object, key: string, value: unknown): void {
    this.define(target, key, { value, writable: true });
  }

  /** Leaves alone what the test itself has mocked. */
  wrap(target: object, key: string, wrap: (original: Method) => Method): void {
    const original: Method | undefined = Reflect.get(target, key);
    if (original && !isMock(original)) this.set(target, key, Object.assign(wrap(original), original));
  }

  /** Replaces a function for a schedule's code. */
  virtual(target: object, key: string, replacement: (run: Run, ...args: never[]) => unknown): void {
    this.wrap(target, key, (original) => (...args) => {
      const run = running();
      return run ? replacement(run, ...(args as never[])) : original.apply(target, args);
    });
  }

  restore(): void {
    for (const undo of this.undo.reverse()) undo();
  }
}

/** Gives the function that puts everything back. */
export function replaceGlobals(showPrints: boolean): () => void {
  const changes = new Changes();
  replaceClocks(changes);
  changes.virtual(Math, "random", (run) => run.go.random());
  replaceConsole(changes, showPrints);
  replaceFetch(changes);
  watchWrites(changes);
  catchErrors(changes);
  return () => changes.restore();
}

function replaceClocks(changes: Changes): void {
  const RealDate = Date;
  const VirtualDate = new Proxy(RealDate, {
    construct(_, args, target) {
      const run = args.length === 0 && running();
      return Reflect.construct(RealDate, run ? [dateOf(run)] : args, target === VirtualDate ? RealDate : target);
    },
    apply: (): string => String(new VirtualDate()),
  }) as DateConstructor;
  changes.virtual(RealDate, "now", dateOf);
  changes.set(RealDate.prototype, "constructor", VirtualDate);
  changes.set(globalThis, "Date", VirtualDate);
  for (const clock of new Set([performance, nodePerformance])) changes.virtual(clock, "now", (run) => run.now());

  const nanos = (run: Run) => Math.round(run.now() * 1e6);
  changes.virtual(process, "hrtime", (run, [seconds, rest]: [number, number] = [0, 0]) => {
    const since = nanos(run) - seconds * 1e9 - rest;
    return [Math.floor(since / 1e9), since % 1e9];
  });
  changes.virtual(process.hrtime, "bigint", (run) => BigInt(nanos(run)));
}

/** A thousand schedules would print a thousand times. What they print goes into the outcome and the story. */
function replaceConsole(changes: Changes, showPrints: boolean): void {
  for (const name of ["log", "info", "debug", "warn", "error"]) {
    changes.wrap(console, name, (original) => (...args) => {
      const run = running();
      run?.print(format(...args), name !== "warn" && name !== "error");
      if (!run || showPrints) outside(() => original.apply(console, args));
    });
  }
}

function replaceFetch(changes: Changes): void {
  const original = globalThis.fetch;
  const replacement: typeof fetch = (...args) => {
    const [run, scope] = [running(), currentScope()];
    if (run?.fetch && scope?.call?.service.options.io !== true) return run.fetch(...args);
    if (!run || scope?.call) return original(...args);
    run.search.abandon(mistakes.unmockedFetch, here());
    return new Promise(() => {});
  };
  // A mock of the test's own answers until mockFetch is called, and keeps its methods.
  const mock = new Proxy(original ?? replacement, {
    apply: (_, __, args: Parameters<typeof fetch>) => (running()?.fetch ? replacement : original)(...args),
  });
  changes.set(globalThis, "fetch", isMock(original) ? mock : replacement);

  // Node loads these when they are first used, and then compiles some WebAssembly in the background.
  for (const name of ["Request", "Response", "Headers", "FormData"]) {
    const { get, set } = Object.getOwnPropertyDescriptor(globalThis, name) ?? {};
    if (get && set) changes.define(globalThis, name, { get: () => outside(() => get.call(globalThis)), set });
  }
}

/** Sending on a connection that is already open makes no resource that a hook would see. */
function watchWrites(changes: Changes): void {
  const { stdout, stderr } = mainGlobal.process;
  const watch = (what: string) => (original: Method) =>
    function (this: unknown, ...args: unknown[]) {
      const scope = currentScope();
      if (this === stdout || this === stderr) return outside(() => original.apply(this, args));
      if (scope?.run.inTurn) scope.run.startsIO(scope, what, scope.call ? undefined : here());
      return original.apply(this, args);
    };
  changes.wrap(Socket.prototype, "write", watch("a socket"));
  changes.wrap(Worker.prototype, "postMessage", watch("a worker"));
}

/** Keeps a schedule's uncaught errors from the test runner, which would report each of them. */
function catchErrors(changes: Changes): void {
  const caught = new WeakSet<object>();
  changes.wrap(
    mainGlobal.process,
    "emit",
    (original) =>
      function (this: unknown, event: string, ...args: unknown[]) {
        const [error, promise] = args;
        if (event === "rejectionHandled" && caught.has(error as object)) return true;
        const run = /^(unhandledRejection|uncaughtException)/.test(String(event))
          ? (shared.exclusive ?? running())
          : undefined;
        if (!run?.inTurn) return original.call(this, event, ...args);
        const rejected = event === "unhandledRejection" || promise === "unhandledRejection";
        if (event === "unhandledRejection") caught.add(promise as object);
        run.fail(error, rejected ? "a promise that nothing handles" : "a callback");
        return true;
      },
  );
}
