// The races that have no known report, shown without Hocket. Nothing is patched or delayed: each is tried until it happens.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import KeyvPostgres from "@keyv/postgres";
import fse from "fs-extra";
import Keyv from "keyv";
import lockfile from "lockfile";
import { postgresDatabase, scratchFolder } from "./scratch.mjs";

async function happens(t, race) {
  for (let attempt = 1; attempt <= 20_000; attempt++) {
    if (await race(attempt)) return t.diagnostic(`it happened at attempt ${attempt}`);
  }
  assert.fail("it never happened");
}

/** Starts eight callers, each a few turns of the event loop after the last. */
function staggered(attempt, work) {
  const start = async (caller) => {
    for (let turn = 0; turn < caller * (attempt % 8); turn++) await setImmediate();
    return work();
  };
  return Promise.allSettled([0, 1, 2, 3, 4, 5, 6, 7].map(start));
}

test("lockfile 1.0.4: a caller takes over another's new lock", async (t) => {
  const { folder } = scratchFolder();
  const [stale, batch] = [1000, 200];
  const lockOf = (attempt) => join(folder, `lock-${attempt}`);
  await happens(t, async (attempt) => {
    if (attempt % batch === 1) {
      for (let next = attempt; next < attempt + batch; next++) writeFileSync(lockOf(next), "");
      await sleep(stale + 50);
    }
    const began = Date.now();
    const results = await staggered(attempt, () => promisify(lockfile.lock)(lockOf(attempt), { stale }));
    const holders = results.filter(({ status }) => status === "fulfilled");
    // In a slow attempt, the new lock may really have gone stale.
    return holders.length > 1 && Date.now() - began < stale / 2;
  });
});

test("fs-extra 11.4.1: ensureFile empties a file that another has just written", (t) => {
  const { folder } = scratchFolder();
  return happens(t, async (attempt) => {
    const file = join(folder, `log-${attempt}`);
    await staggered(attempt, () => fse.ensureFile(file).then(() => fse.appendFile(file, "a")));
    return readFileSync(file, "utf8").length < 8;
  });
});

test("keyv 5.6.0: reading an expired key deletes the value that another request sets", async (t) => {
  const keyv = new Keyv({ store: new KeyvPostgres({ uri: await postgresDatabase("unaided") }) });
  await happens(t, async () => {
    await keyv.set("price", "old", 1);
    await sleep(3);
    await Promise.all([keyv.get("price"), keyv.set("price", "new")]);
    return (await keyv.get("price")) === undefined;
  });
});
