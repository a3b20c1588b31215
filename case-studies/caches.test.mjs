import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import KeyvPostgres from "@keyv/postgres";
import { createCache } from "cache-manager";
import { caching } from "cache-manager-old";
import Keyv from "keyv";
import OldKeyv from "keyv-old";
import pMemoize from "p-memoize";
import oldMemoize from "p-memoize-old";
import { fails, holds } from "./helpers.mjs";
import { postgresDatabase } from "./scratch.mjs";

const url = await postgresDatabase("caches");
const store = new KeyvPostgres({ uri: url });
const options = { services: [url], setup: () => store.clear() };

const twoMisses = (cached) => async () => {
  let loads = 0;
  const load = await cached(async () => {
    loads++;
    return sleep(10, "ana");
  });
  await Promise.all([load(), sleep(10).then(() => load()), load()]);
  assert.equal(loads, 1, "it was loaded twice");
};

const wrapWith = (makeCache) => async (load) => {
  const cache = await makeCache();
  return () => cache.wrap("user", load);
};

test("cache-manager 5.2.3: two misses both load", (t) =>
  fails(t, /loaded twice/, twoMisses(wrapWith(() => caching("memory")))));
test("cache-manager 7.2.9: they do not", (t) => holds(t, twoMisses(wrapWith(createCache))));

test("p-memoize 6.0.2: two misses both load", (t) => fails(t, /loaded twice/, twoMisses(oldMemoize)));
test("p-memoize 7.1.1: they do not", (t) => holds(t, twoMisses(pMemoize)));

const afterExpiry = (keyv, refresh) => async () => {
  await keyv.set("price", "old", 1000);
  await sleep(2000);
  await refresh(keyv);
  assert.equal(await keyv.get("price"), "new", "the new value is gone");
};

async function getThenSet(keyv) {
  await keyv.get("price");
  await keyv.set("price", "new");
}

test("keyv 4.0.5: reading an expired key deletes the value that is set next", (t) =>
  fails(t, /is gone/, afterExpiry(new OldKeyv({ store }), getThenSet), options));
test("keyv 5.6.0: it does not", (t) => holds(t, afterExpiry(new Keyv({ store }), getThenSet), options));

test("keyv 5.6.0: reading an expired key deletes the value that another request sets", (t) => {
  const getBesideSet = (keyv) => Promise.all([keyv.get("price"), keyv.set("price", "new")]);
  return fails(t, /is gone/, afterExpiry(new Keyv({ store }), getBesideSet), options);
});
