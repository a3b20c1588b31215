// Eight tokens for 365 jobs
//
// A five-minute report for every day of a year. A job starts only when it gets a
// token, so eight run at once, in 46 waves: under four hours, not thirty.
import { dates, now, param, semaphore, sleep, spawn, task } from "hocket";

const count = param("tokens", 8, { min: 1, max: 32 });
const tokens = semaphore(count, "tokens");
const minute = 60_000;

function* report() {
  try {
    yield* sleep(5 * minute);
  } finally {
    yield* tokens.release();
  }
}

task(function* backfill() {
  for (const day of dates("2015-01-01", "2015-12-31")) {
    yield* tokens.acquire();
    yield* spawn(report, { name: day });
    if (day.endsWith("-01")) console.log(`${day} starts in minute ${now() / minute}`);
  }
  // Holding every token means that every job has ended.
  for (let i = 0; i < count; i++) yield* tokens.acquire();
  console.log(`done after ${now() / minute} minutes`);
});
