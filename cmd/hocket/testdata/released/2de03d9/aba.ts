// The same, but different
//
// A stack of free buffers with no lock: a pop succeeds only if the top is
// still what it read. Get one buffer handed to two owners. It takes a top
// that changes and changes back. Then mend it, still without a lock.
import { assert, shared, task } from "hocket";

const top = shared("A", "top");
const below: Record<string, string> = { A: "B", B: "C", C: "D", D: "E" };
const inUse = new Set<string>();

function* compareAndSwap(expected: string, next: string) {
  let swapped = false;
  yield* top.update((current) => {
    swapped = current === expected;
    return swapped ? next : current;
  });
  return swapped;
}

function* pop() {
  for (;;) {
    const buffer = top.peek();
    const next = below[buffer];
    yield;
    if (yield* compareAndSwap(buffer, next)) {
      assert(!inUse.has(buffer), `buffer ${buffer} has two owners`);
      inUse.add(buffer);
      return buffer;
    }
  }
}

function* push(buffer: string) {
  inUse.delete(buffer);
  do {
    below[buffer] = top.peek();
  } while (!(yield* compareAndSwap(below[buffer], buffer)));
}

task(function* slow() {
  yield* pop();
  yield* pop();
});
task(function* busy() {
  const first = yield* pop();
  yield* pop();
  yield* push(first);
});
