// Cores + 1, or twice the cores?
//
// Two rules of thumb for a pool's size, tried on four cores. When jobs only compute, more
// workers than cores just add switches. When jobs mostly wait, both rules are far too
// timid: the cores fill up at cores × (1 + waiting / computing).
import { config, now, param, pool, sleep, task, work } from "hocket";

const cores = param("cores", 4, { min: 1, max: 16 });
const waiting = param("waiting", 36, { min: 0, max: 200 });
const computing = 4;
config({ cores, policy: "round-robin", quantum: 2, switchCost: 0.1 });

function* cpuBound() {
  yield* work(3 * computing);
}

function* ioBound() {
  yield* sleep(waiting);
  yield* work(computing);
}

const jobs = Array.from({ length: 50 * cores });
const kinds = { "CPU-bound": cpuBound, "I/O-bound": ioBound };
const sizes = {
  cores,
  "cores + 1": cores + 1,
  "2 × cores": 2 * cores,
  "by the formula": Math.ceil(cores * (1 + waiting / computing)),
};

task(function* compare() {
  for (const [kind, job] of Object.entries(kinds)) {
    console.log(kind);
    for (const [rule, workers] of Object.entries(sizes)) {
      const start = now();
      yield* pool({ workers, name: `${kind}, ${workers}` }).map(jobs, job);
      const perSecond = (1000 * jobs.length) / (now() - start);
      console.log(`  ${rule} (${workers}): ${perSecond.toFixed(0)} jobs/s`);
    }
  }
});
