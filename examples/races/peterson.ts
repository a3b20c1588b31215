// Peterson's lock
//
// Mutual exclusion from plain reads and writes: raise your flag, then give
// way. "Find bugs" covers every schedule and passes. With `swapped`, the two
// writes change places, as a processor may do, and both tasks get in.
import { assert, outcome, param, shared, spin, task } from "hocket";

const swapped = param("swapped", false);
const wants = [shared(false, "A wants"), shared(false, "B wants")];
const favoured = shared(0, "favoured");
let inside = 0;

function* enter(me: number) {
  const other = 1 - me;
  if (!swapped) yield* wants[me].set(true);
  yield* favoured.set(other);
  if (swapped) yield* wants[me].set(true);
  while ((yield* wants[other].get()) && (yield* favoured.get()) === other) yield* spin();

  assert(++inside === 1, "both are in the critical section");
  console.log(`${"AB"[me]} is inside`);
  yield;
  inside--;
  yield* wants[me].set(false);
}

task(() => enter(0), { name: "A" });
task(() => enter(1), { name: "B" });
outcome(() => "one at a time");
