// A read that is under way while the row changes must not leave the old value in the cache.
import DataLoader from "dataloader";
import { assert, param, remote } from "hocket";
import { LRUCache } from "lru-cache";

let row = "old";
const db = remote({ read: () => row, write: (value) => void (row = value) });
const lru = new LRUCache({ max: 9, fetchMethod: () => db.read() });
const loader = new DataLoader(async () => [await db.read()]);
const { get, forget } = {
  "lru-cache": { get: () => lru.fetch("row").catch(() => "dropped"), forget: () => lru.delete("row") },
  dataloader: { get: () => loader.load("row"), forget: () => loader.clear("row") },
}[param("package", "lru-cache")];

async function update() {
  if (param("forget", "after") === "before") forget();
  await db.write("new");
  if (param("forget", "after") === "after") forget();
}
await Promise.all([update(), get()]);
assert((await get()) === "new", "the cache is stale");
