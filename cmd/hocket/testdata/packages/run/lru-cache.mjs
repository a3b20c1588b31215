import { LRUCache } from "lru-cache";
import { setTimeout } from "node:timers/promises";

const cache = new LRUCache({
  max: 2,
  dispose: (_, key, reason) => console.log(reason, key),
  fetchMethod: async (key, _, { signal }) => (console.log("fetch", key), await setTimeout(2, key.toUpperCase(), { signal })),
});
console.log(await Promise.all([cache.fetch("a"), cache.fetch("a"), cache.fetch("b")]));
cache.get("a"), cache.set("c", "C");
console.log([...cache.keys()]);
const dropped = cache.fetch("d").catch((error) => error.message);
cache.delete("d");
console.log(await dropped);
await setTimeout(1);
cache.set("brief", 1, { ttl: 5 });
await setTimeout(20);
console.log(cache.get("brief"));
