// A home-made lock
//
// A car waits until the bridge is free, and then marks it as taken. Get both
// cars onto the bridge at once. Then give them a lock that works.
import { assert, shared, task, until } from "hocket";

const taken = shared(false, "taken");
let cars = 0;

function* cross() {
  yield* until(() => !taken.peek());
  yield* taken.set(true);
  assert(++cars === 1, "two cars on the bridge");
  yield; // drive
  cars--;
  yield* taken.set(false);
}

task(cross, { name: "northbound" });
task(function* southbound() {
  yield; // come round the bend
  yield* cross();
});
