// A stale cache
//
// A reader misses in Redis and reads PostgreSQL. Before it fills the cache, a writer
// changes the price and deletes the key, so the old price goes in and stays. In the fix
// the writer sets the key, and the reader, who fills with NX, cannot overwrite that.
import assert from "node:assert/strict";
import { explore } from "hocket";
import Redis from "ioredis";
import pg from "pg";

const { DATABASE_URL, REDIS_URL, FIXED } = process.env;
const pool = new pg.Pool({ connectionString: DATABASE_URL, allowExitOnIdle: true });
const redis = new Redis(REDIS_URL);

async function price() {
  const cached = await redis.get("price");
  if (cached) return Number(cached);
  const { rows } = await pool.query("select cents from prices");
  await redis.set("price", rows[0].cents, "NX");
  return rows[0].cents;
}

async function reprice(cents) {
  await pool.query("update prices set cents = $1", [cents]);
  if (FIXED) await redis.set("price", cents);
  else await redis.del("price");
}

async function readAndWrite() {
  await Promise.all([price(), reprice(120)]);
  const cents = await price();
  assert(cents === 120, `the price is 120, and the cache says ${cents}`);
}

await pool.query("create table if not exists prices (cents int)");
const setup = () => Promise.all([pool.query("delete from prices; insert into prices values (100)"), redis.del("price")]);
const services = [DATABASE_URL, REDIS_URL];
export const report = await explore(readAndWrite, { services, setup }).finally(() => redis.quit());
