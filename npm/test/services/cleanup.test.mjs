// However a schedule ends, the next one and the file's later tests find their pools whole and no lock held.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import bcrypt from "bcrypt";
import Redis from "ioredis";
import knex from "knex";
import pg from "pg";
import postgres from "postgres";
import { brief, database, expect, needs, outcomesOf, refused, servers } from "./helpers.mjs";

const url = servers.postgres && (await database("postgres"));
const pool = new pg.Pool({ connectionString: url, max: 2 });
if (url) await pool.query("create table counts (n int)");
const real = {
  services: [url],
  setup: () => pool.query("delete from counts; insert into counts values (0)"),
  ...brief,
};

async function inTransaction(work) {
  const client = await pool.connect();
  try {
    await client.query("begin");
    await work(client);
    await client.query("commit");
  } catch (error) {
    await client.query("rollback");
    throw error;
  } finally {
    client.release();
  }
}

/** Each pool has two connections, and `both` needs them at once. */
async function assertWhole(transaction) {
  let arrived = 0;
  const hold = async () => {
    arrived++;
    while (arrived < 2) await sleep(1);
  };
  await Promise.all([transaction(hold), transaction(hold)]);
  await inTransaction((client) => client.query("lock table counts nowait"));
}

test("a schedule that fails in the midst of a transaction unwinds", needs("postgres"), async () => {
  const slow = () => inTransaction((client) => client.query("update counts set n = 1").then(() => sleep(60_000)));
  await expect("error", () => Promise.all([slow(), sleep(1000).then(() => Promise.reject(new Error("no")))]), real);
  await assertWhole(inTransaction);
});

test("a pool that waits for itself is a deadlock, and is whole afterwards", needs("postgres"), async () => {
  const db = knex({ client: "pg", connection: url, pool: { min: 0, max: 2 } });
  const sql = postgres(url, { max: 2 });
  for (const [transaction, query] of [
    [inTransaction, () => pool.query("select n from counts")],
    [(work) => db.transaction(work), () => db("counts")],
    [(work) => sql.begin(work), () => sql`select n from counts`],
  ]) {
    const beside = () => transaction(async () => void (await query()));
    const { failure } = await expect("deadlock", () => Promise.all([beside(), beside()]), real);
    assert.match(failure.message, /2 transactions are open.*waits for itself/s);
    await assertWhole(transaction);
  }
});

test("a transaction that is left open is a failure", needs("postgres"), async () => {
  const forgetful = async () => {
    const client = await pool.connect();
    await client.query("begin; update counts set n = 1");
    client.release();
  };
  const { failure } = await expect("error", forgetful, real);
  assert.match(failure.message, /still open when the schedule ends/);
  await assertWhole(inTransaction);
});

test("a search without a verdict leaves no lock behind", needs("postgres"), async () => {
  const strays = () =>
    inTransaction((client) => client.query("update counts set n = 1").then(() => fetch("http://127.0.0.1:9999")));
  await refused(/not in the option `services`/, strays, real);
  await assertWhole(inTransaction);
});

test("a retry after a lost reply takes effect twice", needs("postgres", "redis"), async () => {
  const add = () => pool.query("update counts set n = n + 1");

  const retried = async () => {
    await add().catch(add);
    const count = await pool.query("select n from counts").catch(() => pool.query("select n from counts"));
    return count.rows[0].n;
  };
  assert.deepEqual(await outcomesOf(retried, { ...real, fails: 1 }), ["1", "2"]);

  // ioredis connects again, and sends again what was not answered.
  const address = await database("redis");
  const redis = new Redis(address).on("error", () => {});
  const options = { services: [address], setup: () => redis.del("n"), fails: 1 };
  assert.deepEqual(await outcomesOf(() => redis.incr("n"), options), ["1", "2"]);
});

test("a consumer that idles at the end takes nothing from the next schedule", needs("redis"), async () => {
  const address = await database("redis");
  const redis = new Redis(address);
  const consume = async (connection) => {
    const first = connection.blpop("jobs", 0);
    await redis.rpush("jobs", "one");
    const [, job] = await first;
    connection.blpop("jobs", 0).catch(() => {});
    return job;
  };
  const options = { services: [address], setup: () => redis.del("jobs") };
  assert.deepEqual(await outcomesOf(() => consume(new Redis(address)), options), ['"one"']);
  const older = new Redis(address).on("error", () => {});
  await older.ping();
  await refused(/still waits when the schedule ends/, () => consume(older), options);
  older.disconnect();
});

test("the verdict tells of statements from beside the search", needs("postgres"), async () => {
  const other = new pg.Pool({ connectionString: url });
  const polling = setInterval(() => other.query("select n from counts"), 1);
  const slow = () => pool.query("select pg_sleep(0.5)");
  const { verdict, message } = await expect("green", slow, real).finally(() => clearInterval(polling));
  assert.equal(verdict, "bounded");
  assert.match(message, /were not searched/);
});

test("a client that is still connecting when the search begins is searched", needs("redis"), async () => {
  const address = await database("redis");
  const redis = new Redis(address);
  assert.deepEqual(await outcomesOf(() => redis.echo("ready"), { services: [address] }), ['"ready"']);
});

test("a hash of bcrypt can finish second", async () => {
  const salt = bcrypt.genSaltSync(4);
  const race = () => Promise.race([1, 2].map((n) => bcrypt.hash("secret", salt).then(() => n)));
  assert.deepEqual(await outcomesOf(race, { services: [] }), ["1", "2"]);
});
