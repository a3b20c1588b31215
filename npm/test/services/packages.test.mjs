// What packages do that an application seldom does itself: look at the times of files, keep readings of a clock,
// and run side by side under one function.

import assert from "node:assert/strict";
import fs from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, refused, storyOf } from "./helpers.mjs";

const root = fs.mkdtempSync(join(tmpdir(), "hocket-packages-"));
after(() => fs.rmSync(root, { recursive: true }));
const folder = join(root, "data");
const file = join(folder, "file");
const options = {
  services: [],
  setup() {
    fs.rmSync(folder, { recursive: true, force: true });
    fs.mkdirSync(folder);
  },
};

function install(name, source) {
  const path = join(root, "node_modules", name, "index.js");
  fs.mkdirSync(join(path, ".."), { recursive: true });
  fs.writeFileSync(path, source);
  return createRequire(import.meta.url)(path);
}

test("the times of files are on the virtual clock", async () => {
  const minutesOld = (time) => Math.round((Date.now() - Number(time)) / 60_000);
  const ages = ({ birthtimeMs, mtimeMs, ctimeMs }) => [birthtimeMs, mtimeMs, ctimeMs].map(minutesOld);
  const body = async () => {
    await sleep(60_000);
    fs.writeFileSync(file, "a");
    await sleep(60_000);
    await fs.promises.appendFile(file, "b");
    await sleep(60_000);
    await fs.promises.chmod(file, 0o600);
    assert.deepEqual(ages(await fs.promises.stat(file)), [2, 1, 0]);
    assert.deepEqual(ages(fs.statSync(file, { bigint: true })), [2, 1, 0]);
    assert.equal(minutesOld(fs.statSync(folder).mtimeMs), 2);

    await fs.promises.utimes(file, 5, 5);
    await fs.promises.rename(file, `${file}2`);
    assert.equal(fs.statSync(`${file}2`).mtimeMs, 5000);
    assert.equal(minutesOld(fs.statSync(folder).mtimeMs), 0);
  };
  await expect("green", body, { ...options, preemptions: 0 });
});

test("the monotonic clocks go on from readings before the search, and never repeat", async () => {
  const setup = () => ({ hrtime: process.hrtime(), now: performance.now() });
  const body = async ({ hrtime, now }) => {
    await sleep(1);
    const [seconds] = process.hrtime(hrtime);
    assert.ok(seconds >= 0 && seconds < 600);
    assert.ok(performance.now() > now && performance.now() < now + 600_000);
    assert.ok(process.hrtime.bigint() + 999n < process.hrtime.bigint());
  };
  await expect("green", body, { services: [], setup, preemptions: 0 });
});

test("graceful-fs's look at the clock is no choice", async (t) => {
  const { close } = install("graceful-fs", "exports.close = () => Date.now();");
  fs[Symbol.for("graceful-fs.queue")] = [];
  t.after(() => delete fs[Symbol.for("graceful-fs.queue")]);
  let runs = 0;
  const body = async () => {
    await fs.promises.mkdir(file);
    if (runs++ === 0) close();
    await Promise.all([fs.promises.stat(file), fs.promises.rmdir(file)].map((step) => step.catch(() => {})));
    assert.ok(!fs.existsSync(file));
  };
  await expect("green", body, options);
});

test("a story tells apart the calls that one function makes into a package", async () => {
  const source = `const fs = require("fs/promises");
    exports.claim = async function claim(file) { await fs.access(file).catch(() => fs.mkdir(file)); };`;
  const { claim } = install("claims", source);
  const listed = await expect("error", () => Promise.all([claim(file), claim(file)]), options);
  assert.match(storyOf(listed), /the first claim runs `access file`/);
  assert.match(storyOf(listed), /the second claim runs `access file`/);

  const body = async () => {
    await fs.promises.stat(folder);
    await Promise.all([1, 2].map(() => claim(file)));
  };
  const looped = await expect("error", body, options);
  assert.match(storyOf(looped), /^main runs `stat data`/);
  assert.match(storyOf(looped), /the first claim runs `mkdir file`/);
  assert.match(storyOf(looped), /the second claim runs `mkdir file`/);
});

test("a body that goes another way is told which call differs", async () => {
  let runs = 0;
  const body = () => Promise.all([fs.promises.stat(folder), fs.promises[runs++ ? "readdir" : "lstat"](folder)]);
  await refused(/the last call was `lstat`\n.*the last call was `readdir`/, body, options);
});
