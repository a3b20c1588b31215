// Tells the engine of the checks of node:assert, Chai, Vitest and Jest that fail, although the program may
// catch their errors, and of what becomes of them.

import assert from "node:assert";
import { syncBuiltinESMExports } from "node:module";
import { format } from "node:util";
import { isExpected, watchingReasons, watchingStacks } from "../../../internal/sharedjs/checks.ts";
import { mainGlobal } from "../run/context.ts";
import type { Run } from "../run/run.ts";
import { currentRun } from "../run/scope.ts";
import { directCaller, isUsers, type Place, placeIn, type Site, sourceLine, stackBelow } from "../text/places.ts";
import { clip, isError, messageOf } from "../text/words.ts";
import { onReaching } from "./debugger.ts";
import type { Method, Patches } from "./patches.ts";

interface Failed {
  readonly run: Run;
  readonly place: Place | undefined;
  /** The engine's number for it, once that knows of it. */
  number?: number;
}

export class Checks {
  private readonly failed = new WeakMap<object, Failed>();
  /** The sites of this turn's failures, and those that are watched for a retry. */
  private readonly recent = new Map<Place, Site>();
  private readonly watched = new Set<Place>();
  /** Nothing shows which error `expect(…).rejects` takes, so in such a body only an abandoned one counts. */
  private readonly expectsRejections: boolean;

  constructor(patches: Patches, body: string) {
    this.expectsRejections = /\)\s*\.(rejects\.|(\w+\.)*rejected)/.test(body);
    patches.wrap(Error, "captureStackTrace", (original) =>
      watchingStacks(original, (error) => this.fail(error, false)),
    );
    // node:assert has its own copy of that function, but only its errors are given this property.
    const failed = (error: Error) => this.fail(error, true);
    patches.define(mainGlobal.Error.prototype, "generatedMessage", {
      set(this: Error, value: unknown) {
        Reflect.defineProperty(this, "generatedMessage", {
          value,
          writable: true,
          enumerable: true,
          configurable: true,
        });
        failed(this);
      },
    });
    patches.wrap(Promise, "allSettled", (original) => watchingReasons(original as never, this.abandon));
    for (const name of ["log", "info", "debug", "warn", "error"]) {
      patches.wrap(console, name, (original) => (...args) => {
        args.forEach(this.abandon);
        return original.apply(console, args);
      });
    }
    patches.wrap(console, "assert", consoleAssert);
    for (const module of [assert, assert.strict]) patches.wrap(module, "rejects", this.excusing);
    syncBuiltinESMExports();
  }

  /** Watches for retries, if the run has outlived a failed check. Few do, and the debugger takes time to start. */
  endTurn(run: Run): void {
    if (this.recent.size === 0) return;
    for (const [place, site] of run.open ? this.recent : []) {
      if (this.watched.has(place)) continue;
      this.watched.add(place);
      onReaching(site, () => {
        const run = currentRun();
        if (run?.open) run.go.checkBegins(run.engine.place(place));
      });
    }
    this.recent.clear();
  }

  private fail(error: Error, ofNode: boolean): void {
    const run = currentRun();
    if (!run?.open || this.failed.has(error)) return;
    const sites = stackBelow(stackBelow, 40);
    const others = sites.filter((site) => !isUsers(site.getFileName()) && !site.isAsync());
    if (isExpected(others.flatMap((site) => [site.getFunctionName() ?? "", site.getMethodName() ?? ""]))) return;
    if (ofNode && !directCaller(sites)) return; // a package checks itself
    const site = sites.find((site) => isUsers(site.getFileName()));
    const place = site && placeIn([site], true);
    if (site && place) this.recent.set(place, site);
    const check = { run, place };
    this.failed.set(error, check);
    if (!this.expectsRejections) report(check, error);
  }

  private readonly abandon = (error: unknown): void => {
    // The errors of Jest's `resolves` are made ahead of time, and first show here.
    if (isError(error) && Object.hasOwn(error, "matcherResult")) this.fail(error, false);
    const check = this.failed.get(error as object);
    if (check?.run.open) check.run.go.abandonCheck(report(check, error as Error));
  };

  private readonly excusing = (original: Method): Method => {
    const excuse = (error: unknown) => {
      const check = this.failed.get(error as object);
      if (check?.run.open) check.run.go.excuseCheck(report(check, error as Error));
    };
    const watch = (result: unknown) => {
      if (result instanceof Promise) result.catch(excuse);
      return result;
    };
    return (source, ...rest) => original(typeof source === "function" ? () => watch(source()) : watch(source), ...rest);
  };
}

function report(check: Failed, error: Error): number {
  const { go, engine, session, flows } = check.run;
  check.number ??= go.checkFailed(
    flows?.current.number ?? 0,
    engine.place(check.place),
    engine.text(`AssertionError: ${messageOf(error)}`),
    session.thrown.push(error),
  );
  return check.number;
}

const consoleAssert = (original: Method): Method =>
  function replacement(holds, ...message) {
    const run = currentRun();
    const place = !holds && run?.open ? directCaller(stackBelow(replacement, 2)) : undefined;
    if (!run || !place) return original.call(console, holds, ...message);
    const text = message[0] === undefined ? clip(sourceLine(place).trim(), 200) : clip(format(...message), 2000);
    const error = new Error(text);
    Error.captureStackTrace(error, replacement);
    return run.failWith(error, true, "console.assert failed: ", text);
  };
