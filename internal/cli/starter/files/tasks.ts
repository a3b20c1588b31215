// Two cooks share one oven.
//
//   hocket play tasks.ts      watch them in a browser
//   hocket run tasks.ts       run them here; add --lanes to see each turn
//   hocket explore tasks.ts   try every order in which they could take turns
//
// Then call bake() without the mutex, and explore again.
import { assert, mutex, now, param, sleep, task } from "hocket";

const minutes = param("minutes", 20, { min: 1, max: 90 });
const oven = mutex("oven");
let baking = 0;

function* bake(dish: string) {
  assert(++baking === 1, "the oven holds one dish");
  yield* sleep(minutes * 60_000);
  baking--;
  console.log(`${dish} is ready after ${now() / 60_000} minutes`);
}

function* cook(dish: string) {
  console.log(`preparing ${dish}`);
  yield; // lets the other cook have a turn
  yield* oven.with(bake(dish));
}

task(cook("bread"), { name: "baker" });
task(cook("soufflé"), { name: "chef" });
