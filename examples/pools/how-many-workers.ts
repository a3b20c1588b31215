// How many workers do I need?
//
// A hundred jobs arrive each second and take 100 ms on average, so ten workers are
// busy all the time. Yet ten are too few, and even with twelve, about half the jobs
// wait. Open the Sweep tab to find the smallest pool that meets a target.
import { arrivals, now, param, pool, random, sleep, task } from "hocket";

// hocket sweep how-many-workers.ts --param workers=9..16 \
//   --target 'response.p95<370'
const workers = param("workers", 12, { min: 1, max: 64 });
const perSecond = param("perSecond", 100, { min: 10, max: 400 });
const count = param("jobs", 2000, { min: 100, max: 1_000_000 });

const shop = pool({ workers, name: "shop" });
let waited = 0;

function* order(arrived: number) {
  if (now() > arrived) waited++;
  yield* sleep(random.exp(100));
}

task(function* customers() {
  yield* arrivals({ perSecond, count }, function* customer() {
    yield* shop.submit(order(now()));
  });
  yield* shop.drain();
  console.log(`${Math.round((100 * waited) / count)}% of jobs waited`);
  console.log(`the longest queue had ${shop.stats().peakQueued}`);
});
