// notify against notifyAll
//
// A producer and two consumers wait on one condition for different things.
// `notify` may wake a consumer when the producer was needed, and then all
// sleep. "Find bugs" shows how. With `everyone`, no schedule deadlocks; they
// are many, so the search skips the equivalent ones.
import { condition, mutex, outcome, param, task } from "hocket";

const everyone = param("everyone", false);
const shelf = mutex("shelf");
const changed = condition(shelf, "changed");
let items = 0;

function* move(blockedAt: number, step: number) {
  yield* shelf.lock();
  while (items === blockedAt) yield* changed.wait();
  items += step;
  console.log(step > 0 ? "put one" : "took one");
  yield* everyone ? changed.notifyAll() : changed.notify();
  yield* shelf.unlock();
}

task(function* producer() {
  yield* move(1, +1);
  yield* move(1, +1);
});
task(() => move(0, -1), { name: "consumer A" });
task(() => move(0, -1), { name: "consumer B" });
outcome(() => items);
