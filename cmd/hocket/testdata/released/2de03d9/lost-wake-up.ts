// A lost wake-up
//
// A notify wakes only a task that is already waiting. The guest looks at
// the flag before taking the lock, so the cook can ring in between, and
// the guest waits for ever. With `careful`, it looks while holding the lock.
import { condition, mutex, param, shared, task } from "hocket";

const careful = param("careful", false);
const kitchen = mutex("kitchen");
const bell = condition(kitchen, "bell");
const ready = shared(false, "ready");

task(function* guest() {
  if (careful) {
    yield* kitchen.with(function* () {
      while (!(yield* ready.get())) yield* bell.wait();
    });
  } else if (!(yield* ready.get())) {
    yield* kitchen.with(bell.wait());
  }
  console.log("dinner!");
});

task(function* cook() {
  yield; // stir
  yield* kitchen.with(function* () {
    yield* ready.set(true);
    yield* bell.notify();
  });
});
