// The last one out
//
// The last to leave turns off the light, and counting down is atomic. Even
// so, you can have it turned off twice. Then mend it without a lock.
import { assert, shared, task } from "hocket";

export const present = shared(2, "present");

export function* leave(turnOff: () => void) {
  yield* present.update((n) => n - 1);
  if ((yield* present.get()) === 0) turnOff();
}

let lightOn = true;
function* guest(goodbyes: number) {
  for (let i = 0; i < goodbyes; i++) yield;
  yield* leave(() => {
    assert(lightOn, "the light is off already");
    lightOn = false;
    console.log("lights out");
  });
}

task(() => guest(0), { name: "brisk" });
task(() => guest(2), { name: "chatty" });
