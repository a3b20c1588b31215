// What a body calls, apart from remote and mockFetch.

import { AssertionError } from "node:assert";
import { format } from "node:util";
import type * as api from "../../hocket.d.ts";
import { currentScope, scopeFor } from "../run/scope.ts";
import { type Place, placeIn, sourceLine, stackBelow } from "../text/places.ts";
import { clip, isThenable, show } from "../text/words.ts";
import { callable, check, millis } from "./options.ts";

export const choose: typeof api.choose = (options) => {
  check("choose", "options", options, [
    "an array of at least one",
    (value) => Array.isArray(value) && value.length > 0,
  ]);
  const scope = scopeFor("choose()");
  const { run } = scope;
  if (!run.mayAct(scope, "a call of choose")) return options[0] as never;
  const value = options[run.go.pick(options.length)];
  if (run.flows) {
    run.standHere();
    run.go.picked(run.engine.text(show(value)));
  }
  return value as never;
};

export const sleep: typeof api.sleep = (ms) => {
  check("sleep", "ms", ms, millis);
  const scope = scopeFor("sleep()");
  const { run, call } = scope;
  return new Promise((resolve) => {
    if (!run.mayAct(scope, "a call of sleep")) return;
    if (call) call.waits++;
    run.standHere();
    run.jobs[run.go.sleep(ms)] = {
      fire() {
        if (call) call.waits--;
        resolve();
      },
    };
  });
};

export const now: typeof api.now = () => scopeFor("now()").run.readClock();

/** The message of a check, or else its source line. */
const wordCheck = (message: unknown, place: Place | undefined) =>
  message === undefined ? clip(sourceLine(place).trim(), 200) : clip(format(message), 2000);

export const assert: typeof api.assert = (ok, message) => {
  const run = currentScope()?.run;
  if (run?.open) run.go.checked();
  if (typeof ok === "function") {
    throw new TypeError("assert takes a value, and a function always counts as true; call it, or use invariant()");
  } else if (isThenable(ok)) {
    throw new TypeError("assert takes a value, and a promise always counts as true; await it");
  } else if (ok) return;
  const text = wordCheck(message, placeIn(stackBelow(assert, 1)));
  const error = new AssertionError({ message: text, stackStartFn: assert });
  if (run?.open) run.failWith(error, true, "assertion failed: ", text);
  throw error;
};

/** Refuses an async function, whose promise would count as true, and as the same outcome every time. */
function synchronous(where: string, give: () => unknown): () => unknown {
  check(where, "its argument", give, callable);
  return () => {
    const value = give();
    if (isThenable(value)) throw new TypeError(`the function of ${where} cannot await; read the state itself`);
    return value;
  };
}

export const invariant: typeof api.invariant = (holds, message) => {
  const scope = scopeFor("invariant()");
  const { run } = scope;
  const checked = synchronous("invariant", holds);
  const place = run.asBefore(String(holds), () => placeIn(stackBelow(invariant, 1)));
  if (!run.mayAct(scope, "a call of invariant")) return;
  run.invariants.push(checked);
  run.standAt(place);
  run.go.invariant(run.engine.text(wordCheck(message, place)));
};

export const outcome: typeof api.outcome = (value) => {
  scopeFor("outcome()").run.outcome = synchronous("outcome", value);
};
