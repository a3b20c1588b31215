import assert from "node:assert/strict";
import { once } from "node:events";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import Redis from "ioredis";
import { createClient } from "redis";
import { brief, database, expect, needs, outcomesOf, refused, servers, storyOf } from "./helpers.mjs";

const url = servers.redis && (await database("redis"));
const open = (protocol) => new Redis(url, { protocol });
const [admin, a, b] = url ? [open(2), open(2), open(3)] : [];
const options = { ...brief, services: [url], setup: () => admin.flushdb() };

describe("Redis", needs("redis"), () => {
  const clients = {
    "ioredis, RESP2": () => open(2),
    "ioredis, RESP3": () => open(3),
    "redis, RESP2": () => createClient({ url, RESP: 2 }).connect(),
    "redis, RESP3": () => createClient({ url, RESP: 3 }).connect(),
  };
  test("hanging up takes no virtual time, also while a command waits", async () => {
    for (const waits of [false, true]) {
      const body = async () => {
        const redis = new Redis(url);
        await redis.ping();
        if (waits) redis.blpop("nothing", 0).catch(() => {});
        await sleep(200);
        const late = setTimeout(() => assert.fail("the connection is still open"), 1000);
        await new Promise((resolve) => redis.once("end", resolve).disconnect());
        clearTimeout(late);
      };
      await expect("green", body, options);
    }
  });

  test("a value that mentions a secret hides no other word", async () => {
    const redis = await open(2);
    const body = () => redis.set("session", '{"cookie":{}}', "EX", 60).then(() => assert.fail());
    assert.match(storyOf(await expect("assert", body, options)), /SET session \{"cookie":\{\}\} EX 60/);
  });

  for (const [name, make] of Object.entries(clients)) {
    test(`${name}: two callers on one connection lose an update`, async () => {
      const redis = await make();
      const twice = (add) => async () => {
        await Promise.all([add(), add()]);
        assert.equal(await redis.get("n"), "2");
      };
      const racy = twice(async () => redis.set("n", Number(await redis.get("n")) + 1));
      assert.match(storyOf(await expect("assert", racy, options)), /SET n 1/);
      const atomic = twice(() => redis.multi().incr("n").expire("n", 60).exec());
      await expect("green", atomic, options);
    });

    test(`${name}: a message that is published before the subscription is lost`, async () => {
      const subscriber = await make();
      const work = async () => {
        const heard = [];
        const listen = (...args) => heard.push(args[name.startsWith("io") ? 1 : 0]);
        const subscribing = name.startsWith("io")
          ? subscriber.on("message", listen).subscribe("news")
          : subscriber.subscribe("news", listen);
        await Promise.all([subscribing, a.publish("news", "first")]);
        await a.publish("news", "second");
        await sleep(1000);
        await subscriber.off("message", listen).unsubscribe("news");
        return heard.join();
      };
      assert.deepEqual(await outcomesOf(work, options), ['"first,second"', '"second"']);
    });
  }

  test("WATCH aborts a transaction", async () => {
    const add = async (redis) => {
      await redis.watch("n");
      const n = Number(await redis.get("n"));
      return (
        (await redis
          .multi()
          .set("n", n + 1)
          .exec()) !== null
      );
    };
    const work = async () => [await Promise.all([add(a), add(b)]), await admin.get("n")].join();
    assert.deepEqual(await outcomesOf(work, options), ['"false,true,1"', '"true,false,1"', '"true,true,2"']);
  });

  test("a blocking read gets its item, or times out on the virtual clock", async () => {
    const work = (delay) => async () => {
      const start = Date.now();
      const popped = a.blpop("jobs", 3600).then((job) => [job?.[1], Math.round((Date.now() - start) / 60_000)]);
      return (await Promise.all([popped, sleep(delay * 60_000).then(() => b.rpush("jobs", "one"))]))[0];
    };
    assert.deepEqual(await outcomesOf(work(30), options), ['["one",30]']);
    assert.deepEqual(await outcomesOf(work(90), options), ["[null,60]"]);
    await expect("deadlock", () => open(2).blpop("jobs", 0), options);
    assert.equal(await b.ping(), "PONG");
  });

  const lease = "redis.call('set', KEYS[1], 1) return redis.call('pexpire', KEYS[1], ARGV[1])";
  const setters = {
    SET: (ms) => a.set("key", 1, "PX", ms),
    PSETEX: (ms) => b.psetex("key", ms, 1),
    PEXPIREAT: (ms) =>
      b
        .multi()
        .set("key", 1)
        .pexpireat("key", Date.now() + ms)
        .exec(),
    RENAME: (ms) => a.multi().set("old", 1, "PX", ms).rename("old", "key").exec(),
    "a script": (ms) => a.eval(lease, 1, "key", ms),
    "a script that names no key": (ms) => a.eval("redis.call('psetex', 'key', ARGV[1], 1)", 0, ms),
  };
  for (const [name, set] of Object.entries(setters)) {
    test(`a key that is set by ${name} expires on the virtual clock`, async () => {
      const work = async () => {
        await set(60_000);
        await sleep(50_000);
        const before = [await a.dbsize(), await a.ttl("key")];
        await sleep(20_000);
        return [...before, await a.dbsize(), await b.get("key")];
      };
      assert.deepEqual(await outcomesOf(work, options), ["[1,10,0,null]"]);
    });
  }

  test("no key expires by real time, nor one of setup's", async () => {
    const pause = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
    const setup = () => admin.set("early", 1, "PX", 1020);
    const work = async () => {
      await a.set("key", 1, "PX", 1000);
      pause(1100);
      return Promise.all([a.pttl("early"), a.eval("return redis.call('pttl', KEYS[1])", 1, "key")]);
    };
    assert.deepEqual(await outcomesOf(work, { ...options, setup, preemptions: 0 }), ["[1020,1000]"]);
    assert.ok((await admin.pttl("key")) <= 1000, "afterwards, it has a real time to live");
  });

  test("a script that was loaded before the search sees and sets virtual times", async () => {
    const sha = await admin.script(
      "LOAD",
      "local was = redis.call('ttl', KEYS[1]) redis.call('expire', KEYS[1], 90) return was",
    );
    const work = async () => {
      await a.set("key", 1, "EX", 60);
      await sleep(20_000);
      const was = await a.evalsha(sha, 1, "key");
      await sleep(80_000);
      return [was, await a.ttl("key")];
    };
    assert.deepEqual(await outcomesOf(work, options), ["[40,10]"]);
  });

  test("whether a script is cached changes no token", async () => {
    const redis = open(2);
    redis.defineCommand("read", { numberOfKeys: 1, lua: `return redis.call('get', KEYS[1]) -- ${Math.random()}` });
    const body = async () => {
      const [, seen] = await Promise.all([a.set("n", 1), redis.read("n")]);
      assert.equal(seen, "1");
    };
    const [cold, warm] = [await expect("assert", body, options), await expect("assert", body, options)];
    assert.equal(warm.failure.replay, cold.failure.replay);
  });

  test("what cannot be followed is refused by name", async () => {
    const redis = open(2);
    await once(redis, "ready");
    await refused(/CLIENT REPLY/, () => redis.client("REPLY", "OFF"), options);
  });
});

test("a subscriber that is older than the search hears each message in its schedule", needs("redis"), async () => {
  const subscriber = open(2);
  await subscriber.subscribe("old");
  const work = async () => (await Promise.all([once(subscriber, "message"), a.publish("old", "one")]))[0];
  assert.deepEqual(await outcomesOf(work, options), ['["old","one"]']);
});
