// Jumping the queue
//
// A customer who finds no loaf waits to be notified, under the lock. Still,
// you can have someone take a loaf that is not there. One word mends it.
import { assert, condition, mutex, task } from "hocket";

const counter = mutex("counter");
const baked = condition(counter, "baked");
let loaves = 0;

function* buy() {
  yield* counter.lock();
  if (loaves === 0) yield* baked.wait();
  assert(--loaves >= 0, "took a loaf that was not there");
  yield* counter.unlock();
}

function* bake() {
  yield* counter.lock();
  loaves++;
  yield* baked.notify();
  yield* counter.unlock();
}

task(buy, { name: "customer" });
task(function* baker() {
  yield* bake();
  yield* counter.with(function* () {
    if (loaves > 0) loaves--; // lunch
  });
  yield* bake();
});
