import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, ServerResponse } from "node:http";
import { Socket } from "node:net";
import { test } from "node:test";
import timers from "node:timers";
import pauses from "node:timers/promises";
import { promisify } from "node:util";
import { explore, now, outcome, remote, sleep } from "hocket";
import { outcomes, refused } from "./helpers.mjs";

// As a CommonJS module would, these are taken before any search.
const { setTimeout: pause, setInterval: every, setImmediate: soon } = pauses;
const kept = { ...timers };

/** Gives what a body notes, with the times. */
async function notes(body, options) {
  const [only, ...others] = await outcomes(async () => {
    const noted = [];
    outcome(() => noted.join(" "));
    await body((what) => noted.push(`${what}@${now()}`));
  }, options);
  assert.deepEqual(others, []);
  return only;
}

test("timers are virtual, however they were reached", async () => {
  const noted = await notes(async (note) => {
    setTimeout(note, 3_600_000, "global");
    kept.setTimeout(note, 7000, "kept");
    promisify(setTimeout)(6000, "promisified").then(note);
    AbortSignal.timeout(5000).onabort = () => note("signal");
    note(await pause(1000, "promise"));
    note(await soon("immediate"));
    for await (const tick of every(1000, "tick")) if (note(tick) === 4) break;
  });
  assert.equal(
    noted,
    "promise@1000 immediate@1000 tick@2000 tick@3000 signal@5000 promisified@6000 kept@7000 global@3600000",
  );
});

test("an immediate keeps its arguments", async () => {
  assert.equal(await notes((note) => setImmediate((a, b) => note(a + b), "x", "y")), "xy@0");
});

test("clearing, refreshing and unref work as in Node", async () => {
  const noted = await notes(async (note) => {
    clearTimeout(setTimeout(note, 1, "cleared"));
    kept.clearTimeout(+setTimeout(note, 1, "cleared by its number"));
    clearImmediate(setImmediate(note, "cleared at once"));
    setImmediate(() => clearImmediate(later));
    const later = setImmediate(note, "cleared a turn later");
    const interval = setInterval(() => note("interval") === 3 && clearInterval(interval), 2);
    const idle = setTimeout(note, 10, "idle");
    assert.equal(setTimeout(note, 999, "too late").unref().hasRef(), false);
    await sleep(8);
    idle.refresh();
    await sleep(20);
    idle.refresh();
  });
  assert.equal(noted, "interval@2 interval@4 interval@6 idle@18 idle@38");
});

test("a turn runs its ticks and microtasks in Node's order", async () => {
  const program = (note) =>
    new Promise((done) => {
      setTimeout(() => {
        Promise.resolve().then(() => note("promise") && process.nextTick(note, "late tick"));
        queueMicrotask(() => note("microtask"));
        process.nextTick(note, "tick");
        setImmediate(() => done(note("immediate")));
      }, 1);
    });
  const real = [];
  await program((what) => real.push(`${what}@1`));
  assert.equal(await notes(program), real.join(" "));
});

test("the clocks are virtual, and start at the epoch", async () => {
  const read = async () => {
    const start = process.hrtime();
    await sleep(1500);
    const clocks = [Date.now(), new Date(), performance.now(), process.hrtime(start), Number(process.hrtime.bigint())];
    assert.ok(new Date(5) instanceof Date && new Date(5).constructor === Date);
    outcome(() => clocks);
  };
  assert.deepEqual(await outcomes(read, { epoch: new Date("2030-01-01") }), [
    [1893456001500, "2030-01-01T00:00:01.500Z", 1550, [1, 5e8], 1.55e9],
  ]);
});

test("code outside the search keeps real timers and the real clock", async () => {
  const began = Date.now();
  let seen;
  const beside = pause(1)
    .then(() => pause(1))
    .then(() => {
      seen = Date.now();
    });
  const until = explore(() => Promise.all([1, 2, 3, 4, 5, 6].map(remote(() => {}))), { schedules: 1e9, budget: 300 });
  await Promise.race([beside, until.then(() => assert.fail("the timers were starved"))]);
  await until;
  assert.ok(seen >= began);
});

test("Node's own timers belong to no schedule", async (t) => {
  const dateHeader = () => new ServerResponse({ method: "GET" }).writeHead(200)._header.match(/Date: (.*)/)[1];
  await outcomes(() => Promise.all([1, 2].map(remote(dateHeader))).then(dateHeader));
  const first = dateHeader();
  await pause(1100);
  assert.notEqual(dateHeader(), first);

  const server = createServer((_, response) => response.end("ok")).listen(0, "127.0.0.1");
  t.after(() => {
    server.close();
    server.closeAllConnections();
  });
  await once(server, "listening");
  const get = async () => (await fetch(`http://127.0.0.1:${server.address().port}`)).text();
  await outcomes(() => Promise.all([1, 2].map(remote(get))));
});

test("everything is put back, however the search ends", async () => {
  const patched = [
    globalThis,
    Date,
    Date.prototype,
    Math,
    performance,
    process,
    process.hrtime,
    console,
    Socket.prototype,
  ];
  const snapshot = () => patched.map((object) => Object.entries(Object.getOwnPropertyDescriptors(object)));
  await explore(() => sleep(1).then(() => new Response()));
  const before = snapshot();
  const resources = process.getActiveResourcesInfo().filter((type) => type === "Timeout");
  for (const body of [() => {}, () => assert.fail(), () => fetch("https://api.example")]) {
    await explore(() => setTimeout(() => {}, 5) && body()).catch(() => {});
    assert.deepEqual(snapshot(), before);
  }
  await assert.rejects(
    explore(() => {}, { setup: () => assert.fail("in setup") }),
    /in setup/,
  );
  assert.deepEqual(snapshot(), before);
  assert.deepEqual(
    process.getActiveResourcesInfo().filter((type) => type === "Timeout"),
    resources,
  );
});

test("a loop that waits for the clock is stopped", async () => {
  await refused(/keeps reading the clock/, () => {
    for (const end = Date.now() + 5; Date.now() < end; );
  });
});
