// Submit, yield, collect
//
// Start slow remote work, do something else, and collect the results later.
// Switch the timeline to time: three requests of up to 300 ms take 300 ms, not 600.
import { join, now, sleep, spawn, type Task, task } from "hocket";

function* request(service: string, ms: number) {
  yield* sleep(ms); // the other machine is working; we are not
  return `${service} answered at ${now()} ms`;
}

task(function* client() {
  const pending: Task<string>[] = [];
  for (const [service, ms] of Object.entries({ prices: 300, stock: 100, reviews: 200 })) {
    pending.push(yield* spawn(request(service, ms), { name: service }));
    console.log("submitted", service);
  }
  for (const job of pending) console.log(yield* join(job));
  console.log("all collected at", now(), "ms");
});
