// The convoy effect
//
// Two short jobs queue behind a long one, and mean turnaround is 110 ms.
// Shortest job first makes it 50. Round-robin, with a short quantum, comes close
// to that without knowing the lengths beforehand.
import { config, now, param, task, work } from "hocket";

config({
  policy: param("policy", "first-come", {
    choices: ["first-come", "shortest-job", "round-robin"],
  }),
  quantum: param("quantum", 5, { min: 1, max: 50 }),
  cores: param("cores", 1, { min: 1, max: 3 }),
});

function* job(name: string, ms: number) {
  yield* work(ms);
  console.log(`${name} (${ms} ms of work) is done at ${now()} ms`);
}

const jobs = { lorry: 100, car: 10, bike: 10 };
for (const [name, ms] of Object.entries(jobs)) {
  task(() => job(name, ms), { name });
}
