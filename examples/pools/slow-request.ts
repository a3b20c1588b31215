// One slow request blocks the rest
//
// Requests take 5 ms, but one of them hangs for two seconds and keeps the only worker.
// Everyone behind it pays. A time-out gives up on that one request and saves the others.
// More workers hide the trouble, until enough slow requests come at once.
import { loadTest, param, type Request, sleep, task } from "hocket";

const workers = param("workers", 1, { min: 1, max: 8 });
const limit = param("timeout", 50, { min: 10, max: 2500 });

function* handle(request: Request) {
  yield* sleep(request.path === "/slow" ? 2000 : 5);
}

function* measure(name: string, timeout?: number) {
  const request = (i: number) => (i === 100 ? "/slow" : "/");
  const load = { perSecond: 100, count: 600, request };
  const test = yield* loadTest(handle, { ...load, workers, timeout, name });
  const p95 = test.response.p95.toFixed(0);
  console.log(`${name}: p95 ${p95} ms, ${test.timedOut} timed out`);
}

task(function* compare() {
  yield* measure("patient");
  yield* measure("strict", limit);
});
