// Reactor, proactor and leader/follower
//
// A reactor's workers read, handle and write. A proactor's loop does the reading and
// writing, which frees the workers but puts all of it on one thread. Leader/follower
// saves the hand-off. Raise the cost of I/O to 0.5 ms, and see which gives way first.
import { loadTest, param, type Request, random, sleep, task } from "hocket";

// hocket sweep dispatch-models.ts --param perSecond=400..1600:400
const perSecond = param("perSecond", 1200, { min: 100, max: 3000 });
const workers = param("workers", 8, { min: 1, max: 32 });
const io = param("io", 0.2, { min: 0, max: 1, step: 0.05 });
const handOff = param("handOff", 0.05, { min: 0, max: 1, step: 0.05 });

const models = ["reactor", "proactor", "leader-follower"] as const;

// Every model gets the same requests, so that only the model differs.
const lengths = Array.from({ length: 1000 }, () => random.exp(3));
const request = (i: number) => ({ body: String(lengths[i]) });

function* handle({ body }: Request) {
  yield* sleep(Number(body));
}

task(function* compare() {
  const costs = { read: io, write: io, handOff };
  const setting = { perSecond, count: lengths.length, request, workers, costs };
  for (const model of models) {
    const test = yield* loadTest(handle, { ...setting, model });
    const mean = `answers in ${test.response.mean.toFixed(2)} ms`;
    const busy = `workers ${Math.round(100 * test.utilisation)}% busy`;
    console.log(model, test.unstable ? "falls behind" : mean, "with", busy);
  }
});
