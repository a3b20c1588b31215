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

task(function* compare() {
  const load = { perSecond: 100, count: 600, workers, request: (i: number) => (i === 100 ? "/slow" : "/") };
  for (const [name, timeout] of [
    ["patient", undefined],
    ["strict", limit],
  ] as const) {
    const { response, timedOut } = yield* loadTest(handle, { ...load, name, timeout });
    console.log(`${name}: p50 ${response.p50.toFixed(0)} ms, p95 ${response.p95.toFixed(0)} ms, ${timedOut} timed out`);
  }
});
