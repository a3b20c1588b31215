// A home-made lock
//
// A car waits until the bridge is free, and then marks it as taken. Get both
// cars onto the bridge at once. Then give them a lock that works.
import { assert, type Routine, shared, spin, task } from "hocket";

const taken = shared(false, "taken");

/** Lets a car drive while the other does not. The cars are 0 and 1. */
export function* cross(drive: () => Routine, _car: number) {
  while (yield* taken.get()) yield* spin();
  yield* taken.set(true);
  yield* drive();
  yield* taken.set(false);
}

let cars = 0;
function* drive() {
  assert(++cars === 1, "two cars on the bridge");
  yield;
  cars--;
}

task(() => cross(drive, 0), { name: "northbound" });
task(function* southbound() {
  yield; // come round the bend
  yield* cross(drive, 1);
});
