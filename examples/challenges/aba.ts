// The same, but different
//
// A stack of free buffers with no lock: a pop succeeds only if the top is
// still what it read. Get one buffer handed to two owners. It takes a top
// that changes and changes back. Then mend it, still without a lock.
import { assert, type Shared, shared, task } from "hocket";

/** For each buffer, the one below it. At first A is on top. */
export type Links = Record<string, Pick<Shared<string>, "get" | "set">>;

const top = shared("A", "top");

function* compareAndSwap(expected: string, next: string) {
  let swapped = false;
  yield* top.update((current) => {
    swapped = current === expected;
    return swapped ? next : current;
  });
  return swapped;
}

export function* pop(below: Links) {
  for (;;) {
    const buffer = top.peek();
    const next = yield* below[buffer].get();
    if (yield* compareAndSwap(buffer, next)) return buffer;
  }
}

export function* push(below: Links, buffer: string) {
  for (;;) {
    const next = top.peek();
    yield* below[buffer].set(next);
    if (yield* compareAndSwap(next, buffer)) return;
  }
}

const below = Object.fromEntries([..."ABCDE"].map((name, i) => [name, shared("BCDE-"[i], `below ${name}`)]));
const inUse = new Set<string>();

function* take() {
  const buffer = yield* pop(below);
  assert(!inUse.has(buffer), `buffer ${buffer} has two owners`);
  inUse.add(buffer);
  return buffer;
}

task(function* slow() {
  yield* take();
  yield* take();
});
task(function* busy() {
  const first = yield* take();
  yield* take();
  inUse.delete(first);
  yield* push(below, first);
});
