import { assert } from "hocket";
import * as fix from "../barging.ts";
import { needs, trial } from "./judge.ts";

needs(fix, "buy", "bake");
let loaves = 0;

/** Runs work at the shelf, and gives what it put there and took. */
function* watch(work: typeof fix.buy) {
  const done = { put: 0, taken: 0 };
  yield* work({
    count: () => loaves,
    put() {
      loaves++;
      done.put++;
    },
    *take() {
      yield;
      assert(--loaves >= 0, "a customer takes a loaf that is not there");
      done.taken++;
    },
  });
  return done;
}

function* customer() {
  const { put, taken } = yield* watch(fix.buy);
  assert(taken === 1 && put === 0, "buy() has to take one loaf, and bake none");
}

function* baker() {
  for (let batch = 0; batch < 2; batch++) {
    const { put, taken } = yield* watch(fix.bake);
    assert(put === 1 && taken === 0, "bake() has to put one loaf on the shelf");
  }
}

trial({ regular: customer, tourist: customer, baker });
