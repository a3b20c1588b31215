// Plain Node is the oracle: random programs run there with random latencies, and each outcome that it shows
// must be among those that a search finds, in this package and on the command line.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { test } from "node:test";
import { explore } from "hocket";
import { checkout } from "./helpers.mjs";

const thorough = Boolean(process.env.HOCKET_THOROUGH);
const [programs, onCommandLine, runs] = thorough ? [300, 100, 100] : [24, 6, 40];

/** Gives whole numbers below its argument. */
function generator(seed) {
  let state = seed;
  return (below) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor(((Math.imul(state ^ (state >>> 16), 0x45d9f3b) >>> 0) / 2 ** 32) * below);
  };
}

/** `copy` is for the oracle's network, and Hocket never calls it. */
const prelude = `
class Row {
  FIELD = 0;
  get total() { return this.FIELD; }
  add(n) { this.FIELD += n; }
  async save() { stored = this; }
  copy() { const row = new Row(); row.add(this.FIELD); return row; }
}
let [n, stored, leasedUntil] = [0, new Row(), 0];
const client = () => ({ get: async () => n, set: (value) => void (n = value) });
const db = remote({
  ...client(), connect: client, transaction: (work) => work(client()),
  find: () => stored, put: (row) => void (stored = row),
  lease: () => leasedUntil <= Date.now() && (leasedUntil = Date.now() + 50) > 0,
});
const log = [];
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
outcome(() => [log.join(" "), n, stored.total]);`;

/** Each step has its code, and how many calls and timers it makes. */
const steps = [
  ["v = await db.get()", 1, 0],
  ["await db.set(v + ID)", 1, 0],
  ["db.set(10 * ID)", 1, 0],
  ["v = await db.lease()", 1, 0],
  ["const start = Date.now(); await db.get(); v = Date.now() - start >= 50", 1, 0],
  ["const start = performance.now(); await db.get(); v = performance.now() > start", 1, 0],
  ["const row = await db.find(); row.add(ID); await db.put(row)", 2, 0],
  ["const row = await db.find(); row.add(ID); await row.save(); row.add(100)", 2, 0],
  ["const row = await db.find(); row.add(ID); row.save()", 2, 0],
  ["const c = await db.connect(); await c.set(ID)", 2, 0],
  ["v = await db.transaction(async (tx) => tx.get())", 2, 0],
  ["await pause(MS)", 0, 1],
  ["setTimeout(() => log.push('tID'), MS)", 0, 1],
  ["v = await Promise.race([db.get(), pause(MS).then(() => -1)])", 1, 1],
  ["const timer = setTimeout(() => log.push('lateID'), MS); await db.set(ID); clearTimeout(timer)", 1, 1],
  ["await new Promise(setImmediate)", 0, 1],
  ["setImmediate(() => log.push('iID'))", 0, 1],
  ["await null", 0, 0],
];

/** Two clients, with few enough events for a search to cover them all. */
function program(pick) {
  let [calls, timers] = [0, 0];
  const clients = [1, 2].map((id) => {
    const chosen = [];
    for (let tries = 0; tries < 3; tries++) {
      const [code, moreCalls, moreTimers] = steps[pick(steps.length)];
      const size = 2 * calls + timers;
      if (size + 2 * moreCalls + moreTimers > 3 * id + 1) continue;
      calls += moreCalls;
      timers += moreTimers;
      chosen.push(`{ ${code}; log.push("ID:" + v); }`.replaceAll("ID", id).replaceAll("MS", [1, 4, 9][pick(3)]));
    }
    return `(async () => { let v = 0;\n  ${chosen.join("\n  ")} })()`;
  });
  const field = pick(4) === 0 ? "#n" : "n";
  return { source: `${prelude.replaceAll("FIELD", field)}\nawait Promise.all([\n${clients.join(",\n")}]);\n`, timers };
}

/** Node's own timers and clocks. */
function realWorld() {
  const pending = new Set();
  let idle;
  const end = (timer) => pending.delete(timer) && setImmediate(() => pending.size === 0 && idle?.());
  const counted = (set) => (job, ms) => {
    const fire = () => {
      job();
      end(timer);
    };
    const timer = set(fire, ms);
    pending.add(timer);
    return timer;
  };
  const clear = (timer) => {
    clearTimeout(timer);
    end(timer);
  };
  const finish = () =>
    new Promise((resolve) => {
      idle = resolve;
      counted(setImmediate)(() => {});
    });
  return {
    globals: {
      setTimeout: counted(setTimeout),
      setImmediate: counted(setImmediate),
      clearTimeout: clear,
      Date,
      performance,
    },
    finish,
  };
}

/** A busy machine would fire two timers in either order, so programs with several get punctual ones. */
function punctualWorld() {
  const pending = new Set();
  let now = 1e6;
  const set = (job, ms) => {
    const timer = { job, due: now + ms };
    pending.add(timer);
    return timer;
  };
  const clock = { now: () => now };
  async function finish() {
    await new Promise(setImmediate);
    while (pending.size > 0) {
      const [next] = [...pending].sort((a, b) => a.due - b.due);
      pending.delete(next);
      now = next.due;
      next.job();
      await new Promise(setImmediate);
    }
  }
  const clearTimeout = (timer) => pending.delete(timer);
  return {
    globals: { setTimeout: set, setImmediate: (job) => set(job, 0), clearTimeout, Date: clock, performance: clock },
    finish,
  };
}

/** What a network does to the prelude's service, written without Hocket. */
function network({ setTimeout, setImmediate }, pick) {
  // As I/O does, a message comes after the immediates that were set before it.
  const travel = () =>
    new Promise((resolve) =>
      setTimeout(() => setImmediate(resolve), [0.1, 0.6, 2, 5, 12, 60][pick(6)] + pick(100) / 999),
    );
  const call =
    (method) =>
    async (...args) => {
      const sent = args.map((value) =>
        typeof value === "function" ? (tx) => value(remote(tx)) : (value?.copy?.() ?? value),
      );
      await travel();
      const result = receive(await method(...sent));
      await travel();
      return result;
    };
  function receive(value) {
    if (!value?.copy) return value?.get ? remote(value) : value;
    const row = value.copy();
    return Object.assign(row, { save: () => call((sent) => sent.save())(row) });
  }
  const remote = (service) => Object.fromEntries(Object.entries(service).map(([name, method]) => [name, call(method)]));
  return remote;
}

const AsyncFunction = (async () => {}).constructor;

async function outcomesInNode({ source, timers }, pick) {
  const run = async () => {
    const { globals, finish } = timers > 1 ? punctualWorld() : realWorld();
    const given = { ...globals, remote: network(globals, pick) };
    let read;
    const outcome = (reader) => {
      read = reader;
    };
    const body = new AsyncFunction("outcome", ...Object.keys(given), source);
    await Promise.all([body(outcome, ...Object.values(given)), finish()]);
    return JSON.stringify(read());
  };
  return new Set(await Promise.all(Array.from({ length: runs }, run)));
}

function assertCovers(report, wanted, source) {
  assert.equal(report.verdict, "pass", `${report.failure?.message ?? report.message}\n${source}`);
  const found = new Set(report.outcomes.map(({ value }) => JSON.stringify(value)));
  const missed = [...wanted].filter((outcome) => !found.has(outcome));
  assert.deepEqual(missed, [], `${source.slice(source.indexOf("await Promise.all"))}\nNode shows ${missed.join("\n")}`);
}

for (let seed = 1; seed <= programs; seed++) {
  test(`each outcome in Node is among Hocket's, for seed ${seed}`, async () => {
    const pick = generator(seed);
    const { source, timers } = program(pick);
    const wanted = await outcomesInNode({ source, timers }, pick);
    const imports = 'import { outcome, remote } from "hocket";';

    writeFileSync(`oracle-body-${seed}.mjs`, `${imports} export default async () => {${source}};`);
    const body = (await import(`./oracle-body-${seed}.mjs`)).default;
    assertCovers(await explore(body, { exhaustive: true, budget: 120_000 }), wanted, source);
    if (seed > onCommandLine) return;

    writeFileSync(`oracle-${seed}.mjs`, imports + source);
    const { stdout } = spawnSync(`${checkout}/bin/hocket`, [
      "explore",
      `oracle-${seed}.mjs`,
      "--json",
      "--budget",
      "2m",
    ]);
    assertCovers(JSON.parse(stdout), wanted, source);
  });
}
