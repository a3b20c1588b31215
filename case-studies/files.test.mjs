import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import cacache from "cacache";
import fse from "fs-extra";
import lockfile from "lockfile";
import oldLockfile from "lockfile-old";
import properLockfile from "proper-lockfile";
import writeFileAtomic from "write-file-atomic";
import oldWriteFileAtomic from "write-file-atomic-old";
import { fails, holds } from "./helpers.mjs";
import { scratchFolder } from "./scratch.mjs";

const { folder, empty } = scratchFolder();
const file = join(folder, "data");
const options = { services: [], setup: empty };

const twoWrites = (write) => async () => {
  await Promise.all([write(file, "first"), write(file, "second")]);
  assert.equal(readFileSync(file, "utf8"), "second", "the earlier write won");
};

test("write-file-atomic 2.1.0: of two writes, the earlier can win", (t) =>
  fails(t, /earlier write won/, twoWrites(promisify(oldWriteFileAtomic)), options));
test("write-file-atomic 5.0.1: it cannot", (t) => holds(t, twoWrites(writeFileAtomic), options));

/** A process has died with the lock, and two others want it a minute later. */
const staleLock = (abandon, lock) => async () => {
  abandon();
  await sleep(60_000);
  const results = await Promise.allSettled([lock(), lock()]);
  const holders = results.filter(({ status }) => status === "fulfilled");
  for (const { value: release } of holders) await release?.().catch(() => {});
  assert.equal(holders.length, 1, `${holders.length} hold the lock`);
};

const withLockfile = ({ lock }) =>
  staleLock(
    () => writeFileSync(file, ""),
    () => promisify(lock)(file, { stale: 10_000 }),
  );

test("lockfile 0.4.2: two take over one stale lock", (t) => fails(t, /2 hold/, withLockfile(oldLockfile), options));
test("lockfile 1.0.4: they do not, in that order", (t) =>
  holds(t, withLockfile(lockfile), { ...options, preemptions: 1 }));
test("lockfile 1.0.4: the second takes over the first one's new lock", (t) =>
  fails(t, /2 hold/, withLockfile(lockfile), options));

test("proper-lockfile 4.1.2: two take over one stale lock", async (t) => {
  // It measures the precision of file times when it takes its first lock.
  const release = await properLockfile.lock(file, { realpath: false });
  await release();
  const body = staleLock(
    () => mkdirSync(`${file}.lock`),
    () => properLockfile.lock(file, { realpath: false }),
  );
  return fails(t, /2 hold/, body, options);
});

test("fs-extra 11.4.1: ensureFile empties a file that another has just written", (t) => {
  const log = async (line) => {
    await fse.ensureFile(file);
    await fse.appendFile(file, line);
  };
  const body = async () => {
    await Promise.all([log("a"), log("b")]);
    assert.equal(readFileSync(file, "utf8").length, 2, "a line is lost");
  };
  return fails(t, /a line is lost/, body, options);
});

test("cacache 19.0.1: two keys with the same content are both kept", (t) => {
  const body = async () => {
    await Promise.all([cacache.put(folder, "a", "tea"), cacache.put(folder, "b", "tea")]);
    for (const key of ["a", "b"]) assert.equal(String((await cacache.get(folder, key)).data), "tea");
  };
  return holds(t, body, { ...options, preemptions: 1 });
});
