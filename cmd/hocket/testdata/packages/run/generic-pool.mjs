import genericPool from "generic-pool";

let made = 0;
const pool = genericPool.createPool(
  { create: async () => ({ id: ++made }), destroy: async ({ id }) => console.log("destroy", id), validate: async (c) => !c.broken },
  { max: 2, testOnBorrow: true, evictionRunIntervalMillis: 60_000 },
);
const [first, second] = await Promise.all([pool.acquire(), pool.acquire()]), third = pool.acquire();
console.log(pool.size, pool.borrowed, pool.pending);
first.broken = true;
await pool.release(first);
console.log(await third, await Promise.all([pool.release(second), pool.use(async ({ id }) => id)]));
await pool.release(await third);
await pool.drain();
await pool.clear();
