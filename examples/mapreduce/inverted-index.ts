// An inverted index
//
// What a search engine builds: for each word, the places where it occurs. Values reach a
// reducer in input order, whichever mapper finished first, so each list is already sorted.
import { type Emit, mapReduce, type RecordSource, task } from "hocket";

export function map(
  line: string,
  emit: Emit<string>,
  { file, lineNumber }: RecordSource,
) {
  for (const word of new Set(
    line.toLowerCase().match(/[\p{L}\p{M}]{4,}/gu),
  )) {
    emit(word, `${file}:${lineNumber}`);
  }
}

export function reduce(_word: string, places: Iterable<string>) {
  return [...places];
}

const input = {
  "locks.txt": ["A task takes a lock.", "The next task waits."],
  "pools.txt": ["A pool has a queue.", "A task waits in the queue."],
  "pipes.txt": ["A pipe is a queue.", "A full pipe needs no lock."],
};

task(function* job() {
  for (const [word, places] of yield* mapReduce({
    input,
    map,
    reduce,
    splits: 1,
  })) {
    console.log(`${word}: ${places.join(", ")}`);
  }
});
