// Values sent into a generator
//
// `yield` is a two-way door: `next(value)` makes it give that value. The feeder
// does so by hand. Hocket does the same to every task, which is how
// `yield* taskId()` gets its answer.
import { task, taskId } from "hocket";

function* average(): Generator<number, void, number> {
  let total = 0;
  let count = 0;
  for (;;) {
    total += yield count === 0 ? 0 : total / count;
    count++;
  }
}

task(function* feeder() {
  const mean = average();
  mean.next(); // run up to the first yield
  for (const reading of [10, 20, 60]) {
    console.log("sent", reading, "and got back", mean.next(reading).value);
    yield;
  }
});

task(function* asker() {
  console.log("the scheduler sent me", yield* taskId());
});
