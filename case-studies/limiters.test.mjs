import assert from "node:assert/strict";
import { test } from "node:test";
import { promisify } from "node:util";
import Redis from "ioredis";
import pg from "pg";
import { RateLimiterPostgres, RateLimiterRedis } from "rate-limiter-flexible";
import Limiter from "ratelimiter";
import OldLimiter from "ratelimiter-old";
import { fails, holds } from "./helpers.mjs";
import { postgresDatabase, redisDatabase } from "./scratch.mjs";

const url = redisDatabase(2);
const redis = new Redis(url);
const options = { services: [url], setup: () => redis.flushdb() };

const threeRequests = (Limiter) => async () => {
  const limiter = new Limiter({ id: "ana", db: redis, max: 10 });
  const get = promisify(limiter.get.bind(limiter));
  const limits = await Promise.all([get(), get(), get()]);
  assert.deepEqual(limits.map(({ remaining }) => remaining).sort(), [10, 8, 9], "a request was not counted");
};

test("ratelimiter 2.1.3: requests that come together count as one", (t) =>
  fails(t, /not counted/, threeRequests(OldLimiter), options));
test("ratelimiter 3.4.1: they do not", (t) => holds(t, threeRequests(Limiter), options));

const twoOfThree = (limiter) => async () => {
  const results = await Promise.allSettled([1, 2, 3].map(() => limiter.consume("ana")));
  assert.equal(results.filter(({ status }) => status === "fulfilled").length, 2);
};

test("rate-limiter-flexible 11.7.1 admits two of three on Redis", (t) =>
  holds(t, twoOfThree(new RateLimiterRedis({ storeClient: redis, points: 2, duration: 60 })), options));

test("rate-limiter-flexible 11.7.1 admits two of three on PostgreSQL", async (t) => {
  const url = await postgresDatabase("limiters");
  const pool = new pg.Pool({ connectionString: url });
  const limiter = await new Promise((resolve, reject) => {
    const settings = { storeClient: pool, points: 2, duration: 60, tableName: "limits" };
    const limiter = new RateLimiterPostgres(settings, (error) => (error ? reject(error) : resolve(limiter)));
  });
  await holds(t, twoOfThree(limiter), { services: [url], setup: () => pool.query("delete from limits") });
});
