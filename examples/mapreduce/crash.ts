// A crash
//
// Worker 1 dies in the middle of a map, and tells nobody. After three missed heartbeats the
// tracker gives the task to another worker. No reduce starts until then, and no vote is lost
// or counted twice. Move the crash, or kill a second worker with a click.
import {
  assert,
  type Emit,
  mapReduce,
  now,
  param,
  random,
  task,
} from "hocket";

export function map(vote: string, emit: Emit<number>) {
  emit(vote, 1);
}
export const combine = "sum";
export const reduce = "sum";

const voices = ["alto", "bass", "baritone", "soprano", "tenor"];
const at = param("crashAt", 90, { min: 0, max: 160 });

task(function* job() {
  const input = Array.from(
    { length: 60 },
    () => voices[Math.floor(random() * voices.length)],
  );
  const tally = yield* mapReduce({
    input,
    map,
    combine,
    reduce,
    splits: 4,
    faults: [{ worker: 1, at, kind: "crash" }],
  });
  for (const [voice, votes] of tally) console.log(voice, votes);
  assert(
    tally.reduce((sum, [, votes]) => sum + votes, 0) === 60,
    "every vote counts once",
  );
  console.log(`done at ${now()} ms`);
});
