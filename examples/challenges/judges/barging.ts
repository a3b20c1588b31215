import { assert, join, param, type Routine, sleep, spawn, type Task, until } from "hocket";
import * as fix from "../barging.ts";
import { needs, trial } from "./judge.ts";

needs(fix, "buy", "bake");
let loaves = 0;

/** Runs work at the shelf, and gives what it put there and took. Taking a loaf lasts as long as `reach`. */
function* watch(work: typeof fix.buy, reach?: () => Routine) {
  const done = { put: 0, taken: 0 };
  yield* work({
    count: () => loaves,
    put() {
      loaves++;
      done.put++;
    },
    *take() {
      if (reach) yield* reach();
      else yield;
      assert(--loaves >= 0, "a customer takes a loaf that is not there");
      done.taken++;
    },
  });
  return done;
}

function* customer(reach?: () => Routine) {
  const { put, taken } = yield* watch(fix.buy, reach);
  assert(taken === 1 && put === 0, "buy() has to take one loaf, and bake none");
}

function* bake() {
  const { put, taken } = yield* watch(fix.bake);
  assert(put === 1 && taken === 0, "bake() has to put one loaf on the shelf");
}

function* baker() {
  yield* bake();
  yield* bake();
}

/** Each tourist lingers at the counter until the baker and the next tourist stand in line, ahead of the regular. */
function* rushHour() {
  const everyone: Task<unknown>[] = [];
  let round = 0;
  let served = false;
  const settle = () => sleep(1000);

  function* enter(name: string, body: () => Routine) {
    everyone.push(yield* spawn(body, { name }));
    yield* settle();
  }

  function* regular() {
    yield* customer();
    served = true;
  }

  for (; round < 1100 && !served; round++) {
    const mine = round;
    const linger = function* () {
      yield* until(() => round > mine + 1);
    };
    yield* settle();
    yield* enter("baker", bake);
    yield* enter("tourist", () => customer(linger));
    if (round === 0) yield* enter("regular", regular);
  }
  round = Number.POSITIVE_INFINITY;
  yield* enter("baker", bake);
  for (const each of everyone) yield* join(each);
}

if (param("endurance", false)) trial({ "rush hour": rushHour });
else trial({ regular: () => customer(), tourist: () => customer(), baker });
