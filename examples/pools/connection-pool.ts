// The connection pool is the real bottleneck
//
// Each request holds a database connection for 20 ms, so four connections serve 200 a
// second. The workers look busy, but they are only waiting for a connection: add as many
// as you like, and no more are served. Add connections instead.
import { loadTest, param, query, random, sleep, task } from "hocket";

// hocket sweep connection-pool.ts --param workers=2..32:x2 \
//   --param connections=4,8 --target 'throughput>250'
const workers = param("workers", 16, { min: 1, max: 64 });
const connections = param("connections", 4, { min: 1, max: 32 });

function* handle() {
  const simulate = { ms: random.exp(20) };
  yield* query("select * from orders where id = ?", [7], { simulate });
  yield* sleep(5); // render the page
}

task(function* measure() {
  const load = { perSecond: 300, count: 1500 };
  const server = { workers, connections, queue: 20 };
  const test = yield* loadTest(handle, { ...load, ...server });
  console.log(`served ${test.throughput.toFixed(0)} of 300 a second`);
  console.log(`refused ${test.rejected} of ${load.count}`);
  console.log(`workers ${Math.round(100 * test.utilisation)}% busy`);
});
