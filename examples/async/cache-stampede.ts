// A cache stampede
//
// The cache is filled only when the answer is back, so everyone who asks
// meanwhile runs the same query. Here that is two of three. Press "Find bugs",
// then turn `fixed` on, which caches the promise in place of the answer.
import { assert, param, remote, sleep } from "hocket";

const fixed = param("fixed", false);
let queries = 0;
const report = remote(async (day: string) => {
  queries++;
  await sleep(80);
  return `sales of ${day}`;
});
const cache = new Map<string, string | Promise<string>>();

async function load(day: string, after: number) {
  await sleep(after);
  if (!cache.has(day)) cache.set(day, fixed ? report(day) : await report(day));
  return await cache.get(day);
}

await Promise.all([load("Monday", 0), load("Monday", 50), load("Monday", 200)]);
console.log("queries:", queries);
assert(queries < 3, "every request ran the query");
