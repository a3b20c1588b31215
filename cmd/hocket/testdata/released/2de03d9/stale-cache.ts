// The stale cache
//
// A reader fills the cache from the database; a writer changes the database
// and then clears the cache. Leave the old price in the cache for good.
// Then make that impossible.
import { assert, join, shared, task } from "hocket";

const database = shared(10, "database");
const cache = shared<number | null>(null, "cache");

function* read() {
  if ((yield* cache.get()) === null) {
    yield* cache.set(yield* database.get());
  }
}

function* write() {
  yield; // decide on the price
  yield* database.set(12);
  yield* cache.set(null);
}

const reader = task(read, { name: "reader" });
const writer = task(write, { name: "writer" });
task(function* auditor() {
  yield* join(reader);
  yield* join(writer);
  assert(cache.peek() !== 10, "the cache keeps the old price");
});
