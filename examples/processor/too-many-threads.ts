// More threads than cores
//
// 480 ms of computing is split among threads, on four cores. Up to four
// threads, each one helps. Beyond that the cores lose time to switching,
// and the whole gets slower.
import { all, config, now, param, task, work } from "hocket";

const threads = param("threads", 12, { min: 1, max: 48 });
config({
  cores: 4,
  policy: "round-robin",
  quantum: param("quantum", 8, { min: 1, max: 40 }),
  switchCost: param("switchCost", 2, { min: 0, max: 5, step: 0.5 }),
});

function* thread() {
  yield* work(480 / threads);
}

task(function* main() {
  yield* all(Array.from({ length: threads }, () => thread));
  const ms = Math.round(now());
  console.log(`${threads} threads took ${ms} ms; four would take 120`);
});
