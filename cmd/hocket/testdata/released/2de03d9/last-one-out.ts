// The last one out
//
// The last to leave turns off the light, and counting down is atomic. Even
// so, you can have it turned off twice. Then mend it without a lock.
import { assert, shared, task } from "hocket";

const present = shared(2, "present");
let lightOn = true;

function* leave(goodbyes: number) {
  for (let i = 0; i < goodbyes; i++) yield;
  yield* present.update((n) => n - 1);
  if ((yield* present.get()) === 0) {
    assert(lightOn, "the light is off already");
    lightOn = false;
    console.log("lights out");
  }
}

task(() => leave(0), { name: "brisk" });
task(() => leave(2), { name: "chatty" });
