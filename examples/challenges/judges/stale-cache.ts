import { assert, choose, shared } from "hocket";
import * as fix from "../stale-cache.ts";
import { needs, trial } from "./judge.ts";

needs(fix, "read", "write");
const [before, ...prices] = choose([
  [10, 12],
  [7, 5, 6],
]);
const stored = shared(before, "database");
let reads = 0;
const database: fix.Database = {
  get() {
    reads++;
    return stored.get();
  },
  set: (price) => stored.set(price),
};

function* reader() {
  const price = yield* fix.read(database);
  assert(price === before || prices.includes(price), `read() gives ${price}, which never was the price`);
}

const writers = prices.map((price) => [`writer of ${price}`, () => fix.write(database, price)]);

trial({ reader, ...Object.fromEntries(writers) }, function* () {
  const after = stored.peek();
  assert(prices.includes(after), "write() does not change the database");
  assert((yield* fix.read(database)) === after, "the cache keeps the old price");
  reads = 0;
  assert((yield* fix.read(database)) === after, "the cache keeps the old price");
  assert(reads === 0, "the cache is never filled, so every read goes to the database");
});
