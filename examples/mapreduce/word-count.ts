// Word count
//
// Each mapper turns its lines into (word, 1) pairs, and the shuffle brings all pairs of a word
// to one reducer. Turn the combiner off, and more pairs have to travel. The same file counts
// gigabytes: `hocket mapreduce word-count.ts books/`.
import { type Emit, mapReduce, param, task } from "hocket";

export function map(line: string, emit: Emit<number>) {
  const plain = line.toLowerCase().replaceAll("’", "'");
  for (const found of plain.match(/[\p{L}\p{M}\p{N}']+/gu) ?? []) {
    // An apostrophe belongs to a word only inside it.
    const word = found.includes("'") ? found.replace(/^'+|'+$/g, "") : found;
    if (word) emit(word, 1);
  }
}
export const combine = param("combiner", true) ? "sum" : undefined;
export const reduce = "sum";

const input = `One voice sings and one voice rests,
one voice rests and one voice sings.
The high voice takes the high note,
the low voice takes the low note.
Note by note and turn by turn,
no voice sings the whole of the tune,
and the tune is whole.`;
const workers = param("workers", 3, { min: 1, max: 8 });
const reducers = param("reducers", 2, { min: 1, max: 6 });

task(function* job() {
  const counts = yield* mapReduce({
    input,
    map,
    combine,
    reduce,
    workers,
    reducers,
    splits: 4,
  });
  counts.sort((a, b) => b[1] - a[1]);
  for (const [word, count] of counts.slice(0, 8)) console.log(word, count);
});
