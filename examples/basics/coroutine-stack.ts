// A stack of coroutines
//
// `yield*` calls another generator as if it were a function: its result or its
// error comes back to the caller, and a yield deep inside pauses the whole stack.
import { type Routine, task } from "hocket";

function* factorial(n: number): Routine<number> {
  if (n < 0) throw new RangeError(`${n} has no factorial`);
  console.log(`${"  ".repeat(3 - n)}factorial(${n})`);
  yield;
  return n <= 1 ? 1 : n * (yield* factorial(n - 1));
}

task(function* mathematician() {
  console.log("3! =", yield* factorial(3));
  try {
    yield* factorial(-1);
  } catch (error) {
    console.log("caught", error);
  }
});

task(function* bystander() {
  for (let i = 0; i < 3; i++) {
    console.log("meanwhile...");
    yield;
  }
});
