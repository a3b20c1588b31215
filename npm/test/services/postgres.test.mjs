import assert from "node:assert/strict";
import { once } from "node:events";
import { pipeline } from "node:stream/promises";
import { describe, test } from "node:test";
import copy from "pg-copy-streams";
import Cursor from "pg-cursor";
import postgres from "postgres";
import { brief, connect, connections, database, expect, needs, outcomesOf, servers, storyOf } from "./helpers.mjs";

const url = servers.postgres && (await database("postgres"));
const [admin, a, b, c] = url ? await connections(4, url) : [];
await admin?.sql("create table t (id int primary key, n int)");
const setup = () => admin.sql("delete from t; insert into t values (1, 1), (2, 2)");
const options = { ...brief, services: [url], setup };

async function transaction({ sql }, ...statements) {
  await sql("begin");
  try {
    for (const statement of statements) await sql(statement);
  } catch (error) {
    return error.code;
  } finally {
    await sql("commit");
  }
}
const set = (id, n) => `update t set n = ${n} where id = ${id}`;
const n = async (id) => (await admin.sql(`select n from t where id = ${id}`))[0].n;

describe("PostgreSQL", needs("postgres"), () => {
  test("three that wait for one row get it in every order, the same in each search", async () => {
    const counts = new Set();
    for (const _ of [1, 2]) {
      const orders = new Set();
      const body = async () => {
        await Promise.all([a, b, c].map((client, index) => transaction(client, set(1, `n * 10 + ${index}`))));
        orders.add(await n(1));
      };
      counts.add((await expect("green", body, options)).schedules);
      assert.deepEqual([...orders].sort(), [1012, 1021, 1102, 1120, 1201, 1210]);
    }
    assert.equal(counts.size, 1);
  });

  test("the verdict says when a statement that was sent again may have seen later data", async () => {
    const messageOf = async (statement) => {
      const body = () => Promise.all([a, b, c].map((client) => transaction(client, statement)));
      return (await expect("green", body, options)).message;
    };
    assert.match(await messageOf("update t set n = n + 1 where n < 9"), /where n < 9` was second in line for a lock/);
    assert.doesNotMatch(await messageOf(set(1, "n + 1")), /second in line/);
  });

  const crossing = (first, second) => () =>
    Promise.all([transaction(first, set(1, 5), set(2, 5)), transaction(second, set(2, 6), set(1, 6))]);

  test("either transaction can be a deadlock's victim, and the other goes on", async () => {
    const work = async () => [await crossing(a, b)(), await n(1), await n(2)];
    const wanted = ['[["40P01",null],6,6]', '[[null,"40P01"],5,5]', "[[null,null],5,5]", "[[null,null],6,6]"];
    assert.deepEqual(await outcomesOf(work, options), wanted);
    assert.deepEqual(await a.sql("show deadlock_timeout"), [{ deadlock_timeout: "1s" }]);
  });

  test("a role that may not set deadlock_timeout gets the same victim", async () => {
    await admin.sql(
      "drop role if exists clerk; create role clerk login password 'clerk-pass'; grant all on t to clerk",
    );
    const clerkURL = url.replace(/\/\/.*@/, "//clerk:clerk-pass@");
    const body = (clients) => async () => assert.deepEqual(await crossing(...clients)(), [undefined, undefined]);
    const quick = await expect("assert", body([a, b]), options);
    const clerks = await connections(2, clerkURL);
    const slow = await expect("assert", body(clerks), { setup, services: [clerkURL], replay: quick.failure.replay });
    assert.equal(slow.failure.message, quick.failure.message);
    assert.match(storyOf(slow), /deadlock detected/);
  });

  test("advisory locks and table locks block", async () => {
    const add = async ({ sql }, lock) => {
      await sql("begin");
      await sql(lock);
      await sql(set(1, (await sql("select n from t where id = 1"))[0].n + 1));
      await sql("commit");
    };
    for (const lock of ["select pg_advisory_xact_lock(7)", "lock table t"]) {
      assert.deepEqual(await outcomesOf(() => Promise.all([add(a, lock), add(b, lock)]).then(() => n(1)), options), [
        "3",
      ]);
    }
  });

  test("a cursor keeps its snapshot", async () => {
    const read = async () => {
      const cursor = a.client.query(new Cursor("select n from t order by id"));
      const rows = [...(await cursor.read(1)), ...(await cursor.read(5))];
      await cursor.close();
      return rows.map((row) => row.n);
    };
    const work = async () => (await Promise.all([read(), b.sql("update t set n = 0")]))[0];
    assert.deepEqual(await outcomesOf(work, options), ["[0,0]", "[1,2]"]);
  });

  test("COPY goes in and out", async () => {
    const load = () => pipeline(["3\t3\n", "4\t4\n"], a.client.query(copy.from("copy t from stdin")));
    const dump = async () =>
      (await b.client.query(copy.to("copy (select id from t order by id) to stdout")).toArray()).join("");
    const work = async () => (await Promise.all([load(), dump()]))[1].replaceAll("\n", "");
    assert.deepEqual(await outcomesOf(work, options), ['"12"', '"1234"']);
  });

  test("a notification that is sent before LISTEN is lost", async () => {
    const listener = await connect(url);
    const unlisten = () => listener.client.removeAllListeners("notification").query("unlisten *");
    const heard = () => once(listener.client, "notification");
    const racing = () => Promise.all([heard(), listener.sql("listen jobs"), a.sql("notify jobs, 'one'")]);
    await expect("deadlock", racing, { ...options, setup: unlisten });
    const ordered = async () => {
      await listener.sql("listen jobs");
      const [[{ payload }]] = await Promise.all([heard(), a.sql("notify jobs, 'one'")]);
      assert.equal(payload, "one");
    };
    await expect("green", ordered, { ...options, setup: unlisten });
  });

  test("postgres.js takes its snapshot when a statement runs, and not when it is described", async () => {
    const sql = postgres(url, { max: 1, prepare: false });
    const work = async () => {
      let pending;
      await sql.begin("isolation level repeatable read", (sql) => {
        pending = sql`select n from t where id = ${1}`.then(([row]) => row.n);
        return Promise.all([pending, a.sql(set(1, 9))]);
      });
      return pending;
    };
    assert.deepEqual(await outcomesOf(work, options), ["1", "9"]);
  });

  test("postgres.js may have a statement described while its table is locked", async () => {
    const sql = postgres(url, { max: 1, prepare: false });
    const read = () => a.sql("select 1").then(() => sql`select n from t where id = ${1}`.then(([row]) => row.n));
    const work = async () => (await Promise.all([read(), transaction(b, "lock table t", set(1, 9))]))[0];
    assert.deepEqual(await outcomesOf(work, { ...options, ioTimeout: 4000 }), ["1", "9"]);
  });

  test("postgres.js pipelines, and reads by cursor", async () => {
    const sql = postgres(url, { max: 1 });
    const work = async () => {
      const read = () => sql`select n from t where id = ${1}`.then(([row]) => row.n);
      const [first, second] = await Promise.all([read(), read(), a.sql(set(1, 9))]);
      const rest = [];
      for await (const [row] of sql`select n from t order by id`.cursor()) rest.push(row.n);
      return [first, second, rest].join();
    };
    assert.deepEqual(await outcomesOf(work, options), ['"1,1,9,2"', '"1,9,9,2"', '"9,9,9,2"']);
  });

  test("statements on other rows are tried in fewer orders", async () => {
    const body = (id) => () =>
      Promise.all([transaction(a, set(1, 3), set(1, 4)), transaction(b, set(id, 5), set(id, 6))]);
    const count = async (id) => (await expect("green", body(id), { ...options, preemptions: 2 })).schedules;
    assert.ok((await count(2)) < (await count(1)));
  });

  test("a trigger counts, also one that setup or the body makes", async () => {
    await admin.sql(`create table u (id int);
      create function spill() returns trigger language plpgsql as 'begin update t set n = n + 1; return new; end'`);
    const make = "create or replace trigger spill after insert on u for each row execute function spill()";
    const race = async () =>
      (await Promise.all([b.sql("select n from t where id = 1"), a.sql("insert into u values (1)")]))[0];
    const both = ['[{"n":1}]', '[{"n":2}]'];
    const withSetup = (sql) => ({ ...options, setup: () => setup().then(() => admin.sql(sql)) });
    assert.deepEqual(await outcomesOf(race, options), [both[0]]);
    assert.deepEqual(await outcomesOf(race, withSetup(make)), both);
    const late = () =>
      race()
        .then(setup)
        .then(() => a.sql(make))
        .then(race);
    assert.deepEqual(await outcomesOf(late, withSetup("drop trigger spill on u")), both);
  });

  test("the verdict says when the server's clock matters", async () => {
    const report = await expect("green", () => a.sql("select n from t where now() > '2020-01-01'"), options);
    assert.match(report.message, /clock/);
  });
});
