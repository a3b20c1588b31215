import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import Redis from "ioredis";
import Redlock from "redlock";
import { fails, holds } from "./helpers.mjs";
import { redisDatabase } from "./scratch.mjs";

const url = redisDatabase(4);
const redis = new Redis(url);
const options = { services: [url], setup: () => redis.flushdb() };

test("redlock 5.0.0-beta.2 lets one in at a time", (t) => {
  const redlock = new Redlock([redis], { retryJitter: 0 });
  const body = async () => {
    const add = () =>
      redlock.using(["lock"], 5000, async () => redis.set("count", Number(await redis.get("count")) + 1));
    await Promise.all([add(), add()]);
    assert.equal(await redis.get("count"), "2");
  };
  return holds(t, body, options);
});

test("redlock 5.0.0-beta.2: a lock that was waited for cannot be extended", (t) => {
  const redlock = new Redlock([redis], { retryDelay: 600, retryJitter: 0 });
  const work = async () => {
    const lock = await redlock.acquire(["lock"], 1000);
    await sleep(500);
    const extended = await lock.extend(1000);
    await extended.release();
  };
  return fails(t, /already-expired lock/, () => Promise.all([work(), work()]), options);
});
