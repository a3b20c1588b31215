import { Pool } from "tarn";

let made = 0;
const pool = new Pool({ create: async () => ++made, destroy: (id) => console.log("destroy", id), min: 0, max: 1 });
const first = await pool.acquire().promise, aborted = pool.acquire(), next = pool.acquire();
aborted.abort();
await aborted.promise.catch((error) => console.log(error.message));
pool.release(first);
console.log(await next.promise, pool.numUsed(), pool.numFree());
pool.release(first);
await pool.destroy();
