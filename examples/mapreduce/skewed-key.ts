// A skewed key
//
// Most clicks are on one page, and all values of a key go to one reducer, so the others sit
// idle. More than four workers do not help, and nor does a backup. Turn the combiner on: it
// shrinks the hot key before the shuffle.
import { type Emit, mapReduce, now, param, random, task } from "hocket";

export function map(page: string, emit: Emit<number>) {
  emit(page, 1);
}
export const combine = param("combiner", false) ? "sum" : undefined;
export const reduce = "sum";

const hotShare = param("hotShare", 0.85, { min: 0, max: 1 });
const workers = param("workers", 4, { min: 1, max: 8 });

task(function* job() {
  const click = () =>
    random() < hotShare ? "/home" : `/page/${1 + Math.floor(random() * 8)}`;
  const input = Array.from({ length: 400 }, click);
  const counts = yield* mapReduce({
    input,
    map,
    combine,
    reduce,
    workers,
    reducers: 4,
    splits: 4,
  });
  for (const [page, count] of counts) console.log(page, count);
  console.log(`done at ${now()} ms`);
});
