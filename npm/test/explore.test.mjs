import assert from "node:assert/strict";
import { AsyncLocalStorage } from "node:async_hooks";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { test } from "node:test";
import * as hocket from "hocket";
import { choose, explore, invariant, mockFetch, now, outcome, remote, sleep } from "hocket";
import { failure, outcomes, refused, rejection } from "./helpers.mjs";
import { addVisit, fakeDatabase } from "./runners/visits.cjs";

async function twoVisits() {
  const rows = new Map([["ana", { visits: 0 }]]);
  const db = remote(fakeDatabase(rows));
  await Promise.all([addVisit(db, "ana"), addVisit(db, "ana")]);
  assert.equal(rows.get("ana").visits, 2, "a visit was lost");
}

const calls = (count) => async () => {
  const call = remote(() => {});
  await Promise.all(Array.from({ length: count }, () => call()));
};

test("a failure has the story, the token, the cause and the report", async () => {
  const { message, cause, report, stack } = await rejection(twoVisits);
  assert.ok(cause instanceof assert.AssertionError);
  assert.equal(report.failure.kind, "assert");
  assert.match(message, /the second addVisit's db\.read\('ana'\) arrives, before the first addVisit's db\.write does/);
  assert.match(message, /runners\/visits\.cjs:\d+ {2}await db\.write\(/);
  assert.match(message, /explore\.test\.mjs:15:\d+: main failed with AssertionError: a visit was lost/);
  assert.ok(message.endsWith(`HOCKET_REPLAY=${report.failure.replay}`));
  assert.match(stack, /\n {4}at rejection /);
});

test("a token runs the body once, and tells the same story", async () => {
  let runs = 0;
  const stale = async () => {
    runs++;
    const [a, b] = [remote(() => "a"), remote(() => "b")];
    assert.equal(await Promise.race([a(), b()]), "a");
  };
  const found = await failure(stale);
  runs = 0;
  const again = await failure(stale, { replay: found.replay });
  assert.deepEqual([runs, again], [1, found]);
  await refused(/no longer fits/, calls(3), { replay: found.replay });
  await refused(/damaged/, stale, { replay: found.replay.slice(0, -2) });
  assert.equal((await explore(calls(2), { replay: found.replay })).verdict, "inconclusive");
});

test("HOCKET_TRACE gets the failure's trace, with its sources", async (t) => {
  process.env.HOCKET_TRACE = mkdtempSync("traces");
  t.after(() => {
    rmSync(process.env.HOCKET_TRACE, { recursive: true });
    delete process.env.HOCKET_TRACE;
  });
  const { message, report } = await rejection(twoVisits);
  const [name, ...others] = readdirSync(process.env.HOCKET_TRACE);
  const path = `${process.env.HOCKET_TRACE}/${name}`;
  const [header, ...events] = readFileSync(path, "utf8").trimEnd().split("\n").map(JSON.parse);
  assert.ok(message.endsWith(path) && others.length === 0);
  assert.equal(header.source, readFileSync(header.file, "utf8"));
  for (const { file } of events.filter((event) => event.file)) {
    assert.equal(header.imports[file], readFileSync(file, "utf8"));
  }
  assert.equal(events.filter((event) => event.kind === "turn").length, report.failure.turns);
  assert.deepEqual([events.at(-1).kind, events.at(-1).op], ["verdict", "assert"]);
});

test("a search that is cut short says so, and `exhaustive` rejects it", async (t) => {
  let runs = 0;
  const warn = t.mock.method(console, "warn", () => {});
  const report = await explore(() => ++runs && calls(6)(), { schedules: 1000 });
  assert.deepEqual([report.verdict, report.schedules, runs], ["inconclusive", 1000, 1000]);
  assert.match(warn.mock.calls[0].arguments[0], /^explore\.test\.mjs:\d+:\d+: explore\(\) tried only a sample/);
  assert.match((await rejection(calls(60))).message, /too little for a green test/);
  assert.equal((await explore(calls(6), { preemptions: 1, exhaustive: true })).verdict, "bounded");
  for (const limit of [{ schedules: 20 }, { budget: 50 }]) {
    assert.equal((await rejection(calls(9), { exhaustive: true, ...limit })).report.verdict, "inconclusive");
  }
  // Four calls have 8! / 2^4 orders, which is more than the default allows.
  assert.equal((await explore(calls(4), { exhaustive: true, budget: Infinity })).schedules, 2520);
});

test("every way to throw is the schedule's failure", async () => {
  const boom = () => {
    throw new RangeError("boom");
  };
  for (const [where, body] of [
    ["main", boom],
    ["a promise that nothing handles", () => void remote(boom)()],
    ["a callback of setTimeout", () => void setTimeout(boom, 5)],
    ["a callback of setImmediate", () => void setImmediate(boom)],
    ["a callback", () => process.nextTick(boom)],
    ["a callback", () => queueMicrotask(boom)],
    ["outcome()", () => outcome(boom)],
  ]) {
    const { report, cause } = await rejection(body);
    assert.ok(report.failure.message.endsWith(`: ${where} failed with RangeError: boom`), report.failure.message);
    assert.ok(report.failure.kind === "error" && cause instanceof RangeError);
  }
  assert.equal((await rejection(() => Promise.reject(undefined))).report.failure.kind, "error");
});

test("assert and invariant cannot be caught", async () => {
  const caught = await failure(async () => {
    await sleep(1)
      .then(() => hocket.assert(1 > 2))
      .catch(() => {});
  });
  assert.match(caught.message, /assertion failed: .*hocket\.assert\(1 > 2\)/);
  const broken = await failure(async () => {
    let inside = 0;
    const enter = remote(() => inside++);
    invariant(() => inside < 2, "two are inside");
    await Promise.all([1, 2].map(() => enter().then(() => inside--)));
  });
  assert.match(broken.message, /invariant broken by enter: two are inside/);
  assert.equal((await failure(() => invariant(() => false))).kind, "assert");
  assert.match((await failure(() => invariant(async () => false))).message, /cannot await/);
  assert.match((await failure(() => hocket.assert(Promise.resolve(false)))).message, /await it/);
});

test("a deadlock names each await, and where its promise was made", async () => {
  const { kind, message } = await failure(async () => {
    const never = new Promise(() => {});
    async function stuck() {
      await never;
    }
    if (choose([false, true])) await stuck();
  });
  assert.equal(kind, "deadlock");
  assert.match(
    message,
    /\n {2}stuck awaits a promise that was made at explore\.test\.mjs:\d+ \(explore\.test\.mjs:\d+\)/,
  );
  assert.match(message, /\n {2}main awaits stuck \(/);
});

test("a run without end is a failure", async () => {
  const { kind, message } = await failure(() => void setInterval(() => {}, 5), { maxTurns: 500 });
  assert.equal(kind, "limit");
  assert.match(message, /this setInterval keeps firing/);
});

test("choose, faults and `within` vary what the contract says", async () => {
  const pair = () => {
    const both = choose([1, 2]) + choose([10, 20]);
    outcome(() => both);
  };
  assert.deepEqual(await outcomes(pair), [11, 12, 21, 22]);
  const lossy = async () => {
    let effects = 0;
    const result = await remote(() => ++effects, { fails: 1, name: "pay" })().catch(String);
    outcome(() => `${effects} ${result}`);
  };
  assert.deepEqual(await outcomes(lossy), [
    "0 RemoteError: the call of pay was lost",
    "1 1",
    "1 RemoteError: the reply of pay was lost",
  ]);
  const raced = (within) => async () => {
    const first = await Promise.race([remote(() => "reply", { within })(), sleep(100).then(() => "time-out")]);
    outcome(() => first);
  };
  assert.deepEqual(await outcomes(raced(99)), ["reply"]);
  assert.deepEqual(await outcomes(raced(101)), ["reply", "time-out"]);
});

test("a service may sleep, call another, and wait for a later call", async () => {
  const body = async () => {
    let resolve;
    const promise = new Promise((settle) => {
      resolve = settle;
    });
    const inner = remote(() => new Promise((resolve) => setTimeout(resolve, 30)));
    const queue = remote({
      take: () => promise,
      put: (item) =>
        sleep(20)
          .then(inner)
          .then(() => resolve(item)),
    });
    const [item] = await Promise.all([queue.take(), queue.put("letter")]);
    outcome(() => [item, now()]);
  };
  assert.deepEqual(await outcomes(body), [["letter", 50]]);
});

test("data is copied on its way, Buffers too", async () => {
  await outcomes(async () => {
    const sent = { bytes: Buffer.from("a"), when: new Date(5), tags: new Set(["x"]), url: new URL("a:b") };
    const back = await remote((value) => value)(sent);
    assert.deepEqual(back, sent);
    back.bytes[0] = 0;
    assert.ok(sent.bytes[0] === 97 && back.when !== sent.when && back.tags !== sent.tags && back.url === sent.url);
  });
});

test("mockFetch answers, fails as a TypeError, and honours a signal", async () => {
  const body = async () => {
    mockFetch(async (request) => Response.json([request.method, await request.text()]), { fails: 1 });
    const init = { method: "PUT", body: "sent", signal: AbortSignal.timeout(100) };
    const result = await fetch("https://api.example/x", init).then(
      (response) => response.json(),
      (error) => error.name,
    );
    outcome(() => result);
  };
  assert.deepEqual(await outcomes(body), ["TimeoutError", "TypeError", ["PUT", "sent"]]);
});

test("a mocked HEAD has no body, and no fragment is sent", async () => {
  const seen = await outcomes(async () => {
    mockFetch(({ url }) => new Response("body", { headers: { url } }));
    const { url, headers, body, type } = await fetch("/x#top", { method: "HEAD" });
    outcome(() => [url, headers.get("url"), body, type]);
  });
  assert.deepEqual(seen, [["http://localhost/x", "http://localhost/x", null, "basic"]]);
});

test("mockFetch follows a redirect", async () => {
  const body = async () => {
    mockFetch(({ method, url }) =>
      url.endsWith("/old") ? Response.redirect(new URL("/new", url), 303) : new Response(method),
    );
    const response = await fetch("/old", { method: "POST", body: "form" });
    const seen = [
      response.url,
      response.redirected,
      await response.text(),
      (await fetch("/old", { redirect: "manual" })).status,
    ];
    outcome(() => seen);
  };
  assert.deepEqual(await outcomes(body), [["http://localhost/new", true, "GET", 303]]);
});

test("what is printed is the outcome, and Math.random follows the seed", async () => {
  const draw = () => console.log(Math.random());
  const [first, again, other] = [await outcomes(draw), await outcomes(draw), await outcomes(draw, { seed: 2 })];
  assert.match(first[0], /^0\.\d+\n$/);
  assert.deepEqual(first, again);
  assert.notDeepEqual(first, other);
  assert.deepEqual(await outcomes(() => outcome(() => [new Set([1]), NaN])), [["Set(1) { 1 }", "NaN"]]);
});

test("AsyncLocalStorage follows calls and timers", async () => {
  const store = new AsyncLocalStorage();
  await outcomes(() => {
    const read = remote(() => store.getStore());
    const request = (id) =>
      store.run(id, async () => {
        setTimeout(() => assert.equal(store.getStore(), id), 5);
        assert.deepEqual([await read(), store.getStore()], [id, id]);
      });
    return Promise.all([request(1), request(2)]);
  });
});

test("bad arguments and the command line's names are refused", async () => {
  await assert.rejects(explore(calls(1), { schedule: 5 }), /there is no option schedule;/);
  await assert.rejects(explore(calls(1), { budget: "10s" }), /budget must be a number of milliseconds/);
  await assert.rejects(explore(Promise.resolve()), /body must be a function/);
  await assert.rejects(
    explore(function* () {}),
    /generators need the command line/,
  );
  assert.throws(() => remote({}, { fail: 1 }), /there is no option fail;/);
  assert.throws(() => sleep(5), /only within the body of explore/);
  assert.throws(() => hocket.task(), /task needs the command line/);
  assert.deepEqual({ ...createRequire(import.meta.url)("hocket") }, { ...hocket });
});
