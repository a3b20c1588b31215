// Early timers, faults of a channel, a select with a default, spin and crash.
import { channel, crash, now, outcome, select, shared, sleep, spin, task, timeout } from "hocket";

const link = channel(4, "link", { lose: 1, repeat: 1, reorder: true });
const sent = shared(false);
const log = [];
const sender = task(function* () {
  yield* link.send("a");
  yield* link.send("b");
  yield* sent.set(true);
  yield* sleep(2);
  log.push("slept");
});
task(function* () {
  while (!(yield* sent.get())) yield* spin();
  log.push((yield* select([link.recv()], { default: "none" })).value);
  try {
    log.push(yield* timeout(1, link.recv()));
  } catch {
    log.push("late");
  }
  yield* crash(sender);
});
outcome(() => `${log} at ${now()}`);
