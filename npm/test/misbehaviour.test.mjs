import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { pbkdf2, pbkdf2Sync, randomBytes, randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { connect, createServer } from "node:net";
import { mock, test } from "node:test";
import { setTimeout as pause } from "node:timers/promises";
import { promisify } from "node:util";
import { gzip, gzipSync } from "node:zlib";
import { choose, explore, outcome, remote, sleep } from "hocket";
import { failure, outcomes, refused } from "./helpers.mjs";

const outlives = /went another way under the same choices.*outlives a run.*`setup`/s;
const noop = () => {};

test("state that outlives a run gives no verdict", async () => {
  const cache = new Map();
  const cached = async () => cache.get("k") ?? cache.set("k", await remote(() => 1)());
  const { message } = await refused(outlives, cached);
  assert.match(message, /before, it made 1 remote call.*\n.*now, it made 0 remote calls/);
  assert.equal((await explore(cached, { setup: () => cache.clear() })).verdict, "pass");

  // It would be a false failure, a failure that goes away, a false outcome, and a failure that comes late.
  let [a, b, c, d] = [0, 0, 0, 0];
  await refused(outlives, () => assert.equal(++a, 1));
  assert.ok((await refused(outlives, () => assert.ok(b++))).cause instanceof assert.AssertionError);
  await refused(outlives, () => outcome(() => c++));
  await refused(outlives, () => choose([1, 2, 3, 4]) && choose([1, 2, 3, 4]) && assert.ok(d++ < 9));
});

test("ids and logs that differ between runs are no mistake", async () => {
  let id = 0;
  const body = async () => {
    console.error(await remote((...ids) => ids)(id++, randomUUID(), randomBytes(4)));
    structuredClone([gzipSync("a"), pbkdf2Sync("a", "b", 1, 8, "sha1"), readFileSync("package.json")]);
    await new Response(new Blob(["a"])).text();
  };
  assert.deepEqual(await outcomes(body), [""]);
});

async function echoConnection(t) {
  const server = createServer((socket) => socket.pipe(socket)).listen(0, "127.0.0.1");
  await once(server, "listening");
  const socket = connect(server.address().port, "127.0.0.1");
  await once(socket, "connect");
  t.after(() => socket.end() && server.close());
  return async (text) => socket.write(text) && String(await once(socket, "data"));
}

/** A channel to something that no hook sees, as an addon's own thread would be. */
function unseen(t, ms) {
  const waiting = [];
  const answering = setInterval(() => waiting.shift()?.("answer"), ms);
  t.after(() => clearInterval(answering));
  return () => new Promise((resolve) => waiting.push(resolve));
}

test("real I/O that is not behind remote gives no verdict", async (t) => {
  const echo = await echoConnection(t);
  for (const [what, start] of [
    ["a file", () => readFile("package.json")],
    ["a socket", () => echo("hello")],
    ["a process", () => promisify(execFile)("true")],
    ["crypto's thread pool", () => promisify(pbkdf2)("a", "b", 1, 8, "sha1")],
    ["crypto's thread pool", () => crypto.subtle.digest("SHA-256", Buffer.from("a"))],
    ["zlib's thread pool", () => promisify(gzip)("a")],
  ]) {
    // The virtual time-out would always win, which is a failure that cannot happen.
    const body = () => Promise.race([start(), sleep(5000).then(() => assert.fail("timed out"))]);
    await refused(new RegExp(`real I/O \\(${what}\\).*behind remote`, "s"), body);
  }
  await refused(/^misbehaviour\.test\.mjs:\d+:\d+: fetch would .*mockFetch/s, () => fetch("https://api.example"));
  await refused(/something real woke the body/, unseen(t, 10));
});

test("a service may do real I/O, and its arrival lasts until that is done", async (t) => {
  const folder = await mkdtemp("files");
  const file = `${folder}/count`;
  t.after(() => rm(folder, { recursive: true }));
  const read = async () => Number(await readFile(file, "utf8"));
  const write = (count) => writeFile(file, String(count));
  const count = (add, atomic) => async () => {
    const disk = remote({ read, write, add: async () => write((await read()) + 1) }, { atomic });
    await Promise.all([add(disk), add(disk)]);
    const total = await disk.read();
    outcome(() => total);
  };
  const options = { setup: () => write(0), budget: Infinity };
  assert.deepEqual(
    await outcomes(
      count((disk) => disk.add(), true),
      options,
    ),
    [2],
  );
  await refused(
    /disk\.add makes several trips.*`services`.*atomic: true/s,
    count((disk) => disk.add()),
    options,
  );
  assert.deepEqual(
    await outcomes(
      count((disk) => disk.read().then((n) => disk.write(n + 1))),
      options,
    ),
    [1, 2],
  );
});

test("a driver's connection and its own time-outs stay real", async (t) => {
  const echo = await echoConnection(t);
  const driver = async (text) => {
    const timer = setTimeout(() => assert.fail("timed out"), 60_000);
    const [answer] = await Promise.all([echo(text), pause(1), new Promise(setImmediate)]);
    clearTimeout(timer);
    await sleep(7);
    return answer + (await echo("!"));
  };
  const body = async () => {
    const answer = await remote(driver, { atomic: true })("hello");
    outcome(() => [answer, performance.now()]);
  };
  assert.deepEqual(await outcomes(body), [["hello!", 57]]);
});

test("a call that makes several trips on a socket is no pass, and one trip is", async (t) => {
  const echo = await echoConnection(t);
  const twice = (service) => () => Promise.all([remote(service)("a"), remote(service)("b")]);
  await outcomes(twice(echo));
  await refused(
    /several trips/,
    twice(async (text) => echo(await echo(text))),
  );
});

test("a service's I/O that no hook sees is waited for, or else named", async (t) => {
  const ask = (ms, options) => {
    const service = unseen(t, ms);
    return async () => assert.equal(await remote(service, options)(), "answer");
  };
  await outcomes(ask(1, { atomic: true }));
  await refused(/I\/O that Hocket cannot see.*atomic: true/s, ask(1));
  await outcomes(ask(150, { io: true }));
  await refused(/option `io: true`/, ask(100, { io: false }));
});

test("real I/O that never ends is no hang", async () => {
  const stuck = () => readFile("package.json").then(() => new Promise(noop));
  await refused(/stuck started real I\/O.*`ioTimeout`/s, () => remote(stuck)(), { ioTimeout: 100 });
});

test("two searches at once go one after the other, and one inside another is refused", async () => {
  const both = await Promise.all([1, 2].map(() => explore(() => remote(noop)())));
  assert.deepEqual([both[0].verdict, both[1].verdict], ["pass", "pass"]);
  await refused(/the body of a search calls explore/, () => explore(noop).catch(noop));
});

test("a signal ends a search", async () => {
  const endless = () => Promise.all(Array.from({ length: 12 }, remote(noop)));
  await assert.rejects(explore(endless, { budget: 600_000, signal: AbortSignal.timeout(20) }), {
    name: "TimeoutError",
  });
});

const noFakeTimers = !mock.timers && "this Node has no fake timers";

test("the runner's fake timers are refused", { skip: noFakeTimers }, async (t) => {
  t.mock.timers.enable({ apis: ["setTimeout"] });
  await refused(/fake timers/, noop);
  t.mock.timers.reset();
  t.mock.timers.enable({ apis: ["Date"] });
  await refused(/fake timers/, noop);
  t.mock.timers.reset();
  await refused(/fake timers/, () => t.mock.timers.enable({ apis: ["setTimeout"] }));
});

test("work left over from an earlier schedule gives no verdict", async () => {
  let client;
  await refused(/the remote\(\) of \w+ is left over/, () => {
    client ??= remote(noop);
    return client();
  });

  const waiters = [];
  await refused(/code that has just been woken is left over/, () => {
    waiters.shift()?.();
    new Promise((resolve) => waiters.push(resolve)).then(noop);
  });

  let debounce;
  await refused(/a timer is left over/, () => {
    debounce = debounce?.refresh() ?? setTimeout(noop, 5);
  });
});

test("a failed schedule's calls and timers never reach the next", async () => {
  let late = 0;
  await failure(async () => {
    setTimeout(() => late++, 1).unref();
    await remote(noop, { within: 0 })();
    assert.fail();
  });
  await pause(20);
  assert.equal(late, 0);
});

test("a remote from outside the search serves every schedule", async () => {
  const double = remote((n) => 2 * n, { fails: 1 });
  const body = async () => {
    const result = await double(2).catch((error) => error.name);
    outcome(() => result);
  };
  assert.deepEqual(await outcomes(body), [4, "RemoteError"]);
});
