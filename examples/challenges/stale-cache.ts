// The stale cache
//
// A reader fills the cache from the database; a writer changes the database
// and then clears the cache. Leave the old price in the cache for good.
// Then make that impossible, and keep the cache useful.
import { assert, join, type Shared, shared, task } from "hocket";

/** It is far away, so each use of it takes a turn. */
export type Database = Pick<Shared<number>, "get" | "set">;

const cache = shared<number | null>(null, "cache");

export function* read(database: Database) {
  let price = yield* cache.get();
  if (price === null) {
    price = yield* database.get();
    yield* cache.set(price);
  }
  return price;
}

export function* write(database: Database, price: number) {
  yield* database.set(price);
  yield* cache.set(null);
}

const database = shared(10, "database");
const reader = task(() => read(database), { name: "reader" });
const writer = task(function* writer() {
  yield; // decide on the price
  yield* write(database, 12);
});
task(function* auditor() {
  yield* join(reader);
  yield* join(writer);
  assert((yield* read(database)) === 12, "the cache keeps the old price");
});
