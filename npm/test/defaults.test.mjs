// What a search with no options has to find, and what it must not blame.

import assert from "node:assert/strict";
import { randomBytes, randomUUID } from "node:crypto";
import { test } from "node:test";
import { explore, outcome, remote } from "hocket";

const clients = (count, calls) => async () => {
  const ping = remote(() => {});
  const client = async () => {
    for (let i = 0; i < calls; i++) await ping();
  };
  await Promise.all(Array.from({ length: count }, client));
};

test("counts limit a search, which passes or says the bound that it covered", async () => {
  const two = await explore(clients(2, 3));
  assert.deepEqual([two.verdict, two.schedules], ["pass", 924]);
  const three = await explore(clients(3, 3));
  assert.deepEqual([three.verdict, three.schedules, three.bound], ["bounded", 2000, 2]);
});

test("the clocks start as a machine's do, a round trip takes time, and a call may be slow", async () => {
  const report = await explore(async () => {
    const [date, before] = [Date.now(), performance.now()];
    let ready = false;
    setImmediate(() => (ready = true));
    await remote(() => {}, { within: 40 })();
    assert(ready && before > 0 && performance.now() > before && process.hrtime.bigint() > 0n);
    assert.equal(new Date(date).toISOString(), "2026-01-15T12:00:00.000Z");
    outcome(() => Date.now() - date > 30);
  });
  assert.deepEqual([report.verdict, ...report.outcomes.map(({ value }) => value)], ["pass", false, true]);
});

test("a body that draws random numbers is searched with many seeds, and its token has the one that fails", async () => {
  const body = async () => assert((await remote(() => Math.random())()) < 0.95);
  const { report } = await explore(body).catch((error) => error);
  await assert.rejects(explore(body, { replay: report.failure.replay }), /failed check/);
  assert.equal((await explore(body, { seeds: 1 })).verdict, "pass");
});

test("a body with nothing to search is refused", async () => {
  for (const body of [() => {}, async () => void (await Promise.resolve())]) {
    await assert.rejects(explore(body), /nothing to search/);
  }
});

test("another test's token hides no bug", async (t) => {
  const firstWins = async () => {
    const echo = remote((n) => n);
    assert.equal(await Promise.race([echo(1), echo(2)]), 1);
  };
  t.mock.method(console, "warn", () => {});
  t.after(() => delete process.env.HOCKET_REPLAY);
  for (const other of [clients(2, 1), clients(1, 1)]) {
    delete process.env.HOCKET_REPLAY;
    process.env.HOCKET_REPLAY = (await explore(other)).outcomes[0].replay;
    await assert.rejects(explore(firstWins), /found a failed check/);
  }
});

/** Two clients read a value from a service, and write what change makes of it. */
function readAndWrite(read, change) {
  return async () => {
    const db = remote({ read, insert: read, write() {} });
    const client = async () => db.write(change(await db[change.name === "inserted" ? "insert" : "read"]()));
    await Promise.all([client(), client()]);
  };
}

test("state that outlives a run shows in arguments and replies", async () => {
  let count = 0;
  const rows = [];
  const bodies = [
    readAndWrite(
      () => count++,
      (n) => -n,
    ),
    readAndWrite(
      () => ({ id: 1, balance: count++ }),
      () => 0,
    ),
    readAndWrite(
      () => JSON.stringify({ visits: count++ }),
      () => 0,
    ),
    readAndWrite(
      () => rows,
      () => void rows.push({ id: rows.length }),
    ),
    readAndWrite(
      () => (rows.paid ? "paid" : "open"),
      () => {
        rows.paid = true;
      },
    ),
    readAndWrite(
      () => 0,
      () => ({ amount: count++ }),
    ),
  ];
  for (const body of bodies) await assert.rejects(explore(body, { exhaustive: true }), /state outlives a run.*db\./);
});

test("ids and times differ between runs without harm", async () => {
  let sequence = 0;
  const realNow = Date.now;
  const inserted = (id) => ({ owner: id, path: `/users/${id}` });
  const bodies = [
    readAndWrite(() => ++sequence, inserted),
    readAndWrite(
      () => ({ rows: [{ id: String(++sequence), createdAt: new Date(realNow()) }] }),
      ({ rows }) => rows,
    ),
    readAndWrite(
      () => ({ lastInsertRowid: BigInt(++sequence), stamp: realNow() }),
      (row) => row.lastInsertRowid,
    ),
    readAndWrite(
      () => ({ [randomUUID()]: "ana" }),
      () => [++sequence, `job-${sequence}`, randomBytes(16).toString("base64")],
    ),
  ];
  for (const body of bodies) assert.equal((await explore(body, { exhaustive: true })).verdict, "pass");
});
