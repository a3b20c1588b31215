// Time-out and clean-up
//
// A time-out cancels the slow work. Cancelling skips `catch` but runs `finally`,
// which may itself wait; the caller hears of it only after that, with the lock free again.
// With a limit over 250 ms, the work commits.
import { mutex, now, param, sleep, task, timeout } from "hocket";

const limit = param("limit", 100, { min: 10, max: 400 });
const database = mutex("database");

function* transaction() {
  let committed = false;
  try {
    yield* sleep(250);
    committed = true;
    return "committed";
  } finally {
    if (!committed) {
      yield* sleep(20);
      console.log(`rolled back at ${now()} ms`);
    }
  }
}

task(function* caller() {
  try {
    console.log(yield* timeout(limit, database.with(transaction)));
  } catch (error) {
    console.log(`${error}, seen at ${now()} ms`);
  }
  console.log("the database is free:", yield* database.tryLock());
});
