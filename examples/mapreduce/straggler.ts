// A straggler
//
// Worker 2 is slow, but its heartbeats go on, so it is never given up on. When the others run
// out of work, one starts a backup of its task, and the first attempt to finish counts. Turn
// backups off, and the whole job waits for the slowest worker.
import { type Emit, mapReduce, now, param, random, task } from "hocket";

export function map(line: string, emit: Emit<number>) {
  const [station, degrees] = line.split(" ");
  emit(station, Number(degrees));
}
export const reduce = "max";

const backups = param("backups", true);
const factor = param("slowdown", 12, { min: 2, max: 40 });

task(function* job() {
  const stations = ["harbour", "hill", "market", "river"];
  const input = Array.from(
    { length: 48 },
    (_, i) => `${stations[i % 4]} ${Math.round(5 + random() * 25)}`,
  );
  const highs = yield* mapReduce({
    input,
    map,
    reduce,
    workers: 3,
    backups,
    faults: [{ worker: 2, at: 30, kind: "slow", factor }],
  });
  for (const [station, degrees] of highs) console.log(station, degrees);
  console.log(`done at ${now()} ms`);
});
