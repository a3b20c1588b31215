// Jumping the queue
//
// A customer who finds no loaf waits to be notified, under the lock. Still,
// you can have someone take a loaf that is not there. One word mends it.
import { assert, condition, mutex, type Routine, task } from "hocket";

export type Shelf = { count(): number; put(): void; take(): Routine };

const counter = mutex("counter");
const baked = condition(counter, "baked");

export function* buy(shelf: Shelf) {
  yield* counter.lock();
  if (shelf.count() === 0) yield* baked.wait();
  yield* shelf.take();
  yield* counter.unlock();
}

export function* bake(shelf: Shelf) {
  yield* counter.lock();
  shelf.put();
  yield* baked.notify();
  yield* counter.unlock();
}

let loaves = 0;
const shelf: Shelf = {
  count: () => loaves,
  put: () => void loaves++,
  *take() {
    yield; // reach up
    assert(--loaves >= 0, "took a loaf that was not there");
  },
};

task(() => buy(shelf), { name: "regular" });
task(() => buy(shelf), { name: "tourist" });
task(function* baker() {
  yield* bake(shelf);
  yield* bake(shelf);
});
