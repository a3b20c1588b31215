// The option `services` with no database: servers in the process, files and the thread pool.

import assert from "node:assert/strict";
import { AsyncLocalStorage } from "node:async_hooks";
import { fork } from "node:child_process";
import { scrypt } from "node:crypto";
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import fs, { createReadStream, createWriteStream, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { appendFile, open, readFile, rename, unlink, writeFile } from "node:fs/promises";
import { createServer, get } from "node:http";
import { createServer as createTcpServer } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { after, test } from "node:test";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import Fastify from "fastify";
import { explore, outcome, remote, sleep } from "hocket";
import request from "supertest";
import { failure, refused, rejection } from "./helpers.mjs";

const folder = mkdtempSync("local");
const file = join(folder, "notes.txt");
after(() => rmSync(folder, { recursive: true }));

/** The values that a body gives, in a search that is green. */
async function results(body, options) {
  const giving = async (prepared) => {
    const value = await body(prepared);
    outcome(() => value);
  };
  const report = await explore(giving, { services: [], ...options });
  assert.match(report.verdict, /pass|bounded/);
  return report.outcomes.map(({ value }) => value);
}

async function listen(t, handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => {
    server.close();
    server.closeAllConnections();
  });
  return `http://127.0.0.1:${server.address().port}`;
}

const ways = {
  promises: { read: () => readFile(file, "utf8"), write: (data) => writeFile(file, data) },
  callbacks: {
    read: () => promisify(fs.readFile)(file, "utf8"),
    write: (data) => promisify(fs.writeFile)(file, data),
  },
  streams: { read: () => text(createReadStream(file)), write: (data) => pipeline([data], createWriteStream(file)) },
};
const old = { setup: () => writeFileSync(file, "old") };

for (const [name, { read, write }] of Object.entries(ways)) {
  test(`a reader can come between emptying a file and filling it, by ${name}`, async () => {
    assert.deepEqual(await results(async () => (await Promise.all([read(), write("new")]))[0], old), [
      "",
      "new",
      "old",
    ]);
  });
}

test("a writeFile that is older than the search is split too, or else the verdict says so", async () => {
  const write = promisify(fs.writeFile);
  const seen = new Set();
  const body = async () => void seen.add((await Promise.all([ways.promises.read(), write(file, "new")]))[0]);
  const { message } = await explore(body, { ...old, services: [] });
  assert.equal(/ran as one step/.test(message), !seen.has(""));
});

test("a rename replaces a file at once, and an exclusive open is a lock", async () => {
  const replace = () => writeFile(`${file}.tmp`, "new").then(() => rename(`${file}.tmp`, file));
  assert.deepEqual(await results(async () => (await Promise.all([ways.promises.read(), replace()]))[0], old), [
    "new",
    "old",
  ]);
  const lock = `${file}.lock`;
  const take = () =>
    open(lock, "wx").then(
      (handle) => handle.close().then(() => 1),
      () => 0,
    );
  const takers = async () => (await Promise.all([take(), take(), take()])).reduce((a, b) => a + b);
  assert.deepEqual(await results(takers, { setup: () => unlink(lock).catch(() => {}) }), [1]);
});

test("a file's story shows its steps, and its token repeats it", async () => {
  const add = async (note) => writeFile(file, (await readFile(file, "utf8")) + note);
  const body = async () => {
    await Promise.all([add("a"), add("b")]);
    assert.equal(fs.readFileSync(file, "utf8").length, 5);
  };
  const options = { services: [], ...old };
  const { story, replay } = await failure(body, options);
  const told = story.map((step) => step.text).join("\n");
  assert.match(told, /the first add runs `read(File)? \S*notes.txt` → 'old'/);
  assert.match(told, /the second add runs `open and empty \S*notes.txt`/);
  assert.deepEqual((await failure(body, { ...options, replay })).story, story);
});

test("files of their own are tried in one order, and what remote hides is searched too", async () => {
  const append = async (name) => {
    for (const note of "abc") await appendFile(join(folder, name), note);
  };
  const { message } = await explore(() => Promise.all(["x", "y", "z"].map(append)), { services: [] });
  assert.match(message, /every order of the statements that can affect each other/);

  const bump = async () => writeFile(file, String(Number(await readFile(file, "utf8")) + 1));
  const twice = (options) => async () => {
    const call = remote(bump, options);
    await Promise.all([call(), call()]);
    return fs.readFileSync(file, "utf8");
  };
  const zero = { setup: () => writeFileSync(file, "0") };
  assert.deepEqual(await results(twice(), zero), ["1", "2"]);
  assert.deepEqual(await results(twice({ atomic: true }), zero), ["2"]);
});

test("each kind of work on the thread pool can finish second", async () => {
  for (const work of [
    () => promisify(scrypt)("a", "b", 8, { N: 2 }),
    () => crypto.subtle.digest("SHA-256", Buffer.from("a")),
    () => promisify(gzip)("a"),
    () => lookup("localhost"),
  ]) {
    assert.deepEqual(await results(() => Promise.race([work().then(() => 1), work().then(() => 2)])), [1, 2]);
  }
});

test("a handler in the process is searched, through supertest, fetch, node:http and inject", async (t) => {
  let count = 0;
  const add = async () => {
    const seen = count;
    await lookup("localhost");
    count = seen + 1;
    return String(count);
  };
  const handler = async (_, response) => response.end(await add());
  const url = await listen(t, handler);
  const app = Fastify().get("/", add);
  const setup = () => {
    count = 0;
  };
  const twice = (send) => results(() => Promise.all([send(), send()]).then(() => count), { setup });
  assert.deepEqual(await twice(() => request(handler).get("/")), [1, 2]);
  assert.deepEqual(await twice(() => fetch(url).then((response) => response.text())), [1, 2]);
  assert.deepEqual(await twice(() => new Promise((resolve) => get(url, resolve)).then(text)), [1, 2]);
  if (!process.features.require_module) return; // which Fastify needs
  // No network lies between inject and its handler, so both begin at once.
  assert.deepEqual(await twice(() => app.inject("/")), [1]);
});

test("a server that was unref'd before the search needs no entry either", async () => {
  const server = createServer((_, response) => response.end("here")).listen(0, "127.0.0.1");
  await once(server.unref(), "listening");
  const read = () =>
    new Promise((resolve) => get({ ...server.address(), host: "127.0.0.1", agent: false }, resolve)).then(text);
  assert.deepEqual(await results(read), ["here"]);
});

test("a request that its client gave up on still takes effect", async (t) => {
  let charges = 0;
  const url = await listen(t, (_, response) => response.end(String(++charges)));
  const charge = async () => {
    const paid = await fetch(url, { method: "POST", signal: AbortSignal.timeout(50) }).then(
      (response) => response.text().then(() => "paid"),
      () => "timed out",
    );
    await sleep(500);
    return `${paid} ${charges}`;
  };
  const setup = () => {
    charges = 0;
  };
  assert.deepEqual(await results(charge, { setup }), ["paid 1", "timed out 1"]);
  assert.deepEqual(await results(charge, { setup, within: 10 }), ["paid 1"]);
});

test("a slow handler, a streamed response and a large body all get through", async (t) => {
  const store = new AsyncLocalStorage();
  const url = await listen(t, (incoming, response) =>
    store.run("kept", async () => {
      await sleep(5000);
      response.write(`${(await text(incoming)).length} `);
      await sleep(5000);
      response.end(store.getStore());
    }),
  );
  const upload = async () => (await fetch(url, { method: "POST", body: "x".repeat(3e6) })).text();
  assert.deepEqual(await results(upload), ["3000000 kept"]);
});

test("a server in another process must be listed, and may lose calls and replies", async (t) => {
  const child = fork("runners/counter.cjs", { execArgv: [] });
  t.after(() => child.kill());
  const [port] = await once(child, "message");
  const url = `http://127.0.0.1:${port}`;
  const send = async (path) => (await fetch(url + path)).text();
  await refused(new RegExp(`connects to 127.0.0.1:${port}, which is not in`), () => send("/add"), { services: [] });
  assert.equal(await send("/count"), "0");

  const add = async () => `${await send("/add").catch(() => "lost")}`;
  const both = async () => {
    const first = await add();
    return first === "lost" ? `lost ${await send("/count")}` : first;
  };
  const options = { services: [{ url, fails: 1 }], setup: () => send("/reset") };
  assert.deepEqual(await results(both, options), ["1", "lost 0", "lost 1"]);
  await refused(/`GET \/never` has not ended after 100 ms/, () => send("/never"), { services: [url], ioTimeout: 100 });
});

test("no byte goes to an address that is not listed, also on an open connection", async (t) => {
  let received = 0;
  const server = createTcpServer((socket) => socket.on("data", () => received++)).listen(0, "127.0.0.1");
  await once(server, "listening");
  const { connect } = await import("node:net");
  const socket = connect(server.address().port, "127.0.0.1");
  await once(socket, "connect");
  t.after(() => socket.destroy() && server.close());
  await refused(/not in the option `services`/, () => socket.write("hello"), { services: [] });
  assert.equal(received, 0);
});

test("Date starts at the real time, and mistakes in the options are named", async () => {
  const before = Date.now();
  const isNow = async () => (await lookup("localhost")) && Date.now() - before < 60_000 && Date.now() >= before;
  assert.deepEqual(await results(isNow), [true]);
  assert.match((await rejection(isNow, { services: [undefined] })).message, /environment variable/);
  assert.match((await rejection(isNow, { services: ["mongodb://db"] })).message, /cannot follow mongodb/);
  assert.match((await rejection(isNow, { fails: 1 })).message, /need the option services/);
});
