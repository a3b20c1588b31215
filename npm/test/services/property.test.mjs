// For random small programs, a search comes to the same outcomes as every order does, though it skips the orders of
// statements that it takes to be independent. HOCKET_THOROUGH tries ten times as many.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import Redis from "ioredis";
import { allOutcomes } from "./brute-force.mjs";
import { connections, database, needs, outcomesOf } from "./helpers.mjs";

const scale = process.env.HOCKET_THOROUGH ? 10 : 1;

/** Gives a function that picks an item. */
function picker(seed) {
  let state = seed * 2654435761;
  return (items) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return items[Math.floor((state / 2 ** 32) * items.length)];
  };
}

const tables = `
  create table plain (id int primary key, n int);
  create table named (id int primary key, name varchar(9) unique);
  create table parent (id int primary key, n int);
  create table child (id int primary key, parent int, foreign key (parent) references parent (id) on delete cascade);
  create table watched (id int primary key, n int);
  create view totals as select sum(n) as n from plain;`;

const routines = {
  postgres: `
    create function bump() returns int language sql as 'update plain set n = n + 100 where id = 1 returning n';
    create function peek() returns int stable language sql as 'select n from plain where id = 2';
    create function echo() returns trigger language plpgsql as 'begin update plain set n = n * 3 where id = 2; return new; end';
    create trigger echo after update on watched for each row execute function echo();
    create table ruled (id int);
    create rule instead as on insert to ruled do instead update plain set n = n * 5 where id = 1;
    create sequence tickets;
    create table lefts (id int default nextval('tickets'));
    create table rights (id int default nextval('tickets'));`,
  innodb: `
    create function bump() returns int deterministic begin update plain set n = n + 100 where id = 1; return 1; end;
    create function peek() returns int reads sql data return (select n from plain where id = 2);
    create trigger echo after update on watched for each row update plain set n = n * 3 where id = 2;`,
};

const reset = `
  delete from plain; delete from named; delete from child; delete from parent; delete from watched;
  insert into plain values (1, 1), (2, 2); insert into named values (1, 'a'), (2, 'b');
  insert into parent values (1, 1), (2, 2); insert into child values (1, 1); insert into watched values (1, 1);`;

const contents = ["id, n from plain", "id, ascii(name) from named", "id, n from parent", "id, parent from child"]
  .map((rows, index) => `select ${index} as t, ${rows}`)
  .join(" union all ")
  .concat(" order by 1, 2");

/** Statements by theme. Those of one theme meet, often in a way that their text does not show. */
const themes = (id) => ({
  keys: {
    reads: [`select n from plain where id = ${id}`, `select n from plain where id = '0${id}'`, "select n from totals"],
    writes: [
      `update plain set n = n * 2 where id = ${id}`,
      `update plain set n = n + 1 where id = ${id} or n = 2`,
      `update plain set id = 3 where id = ${id}`,
      `select n from plain where id = ${id} for update`,
      "update plain set n = 7 where id = 3",
      "insert into plain values (3, 3)",
      `delete from plain where id = ${id}`,
    ],
  },
  unique: {
    reads: [`select name from named where id = ${id}`, "select id from named where name = 'c'"],
    writes: [
      `update named set name = 'c' where id = ${id}`,
      `update named set name = 'a' where id = ${id}`,
      `delete from named where id = ${id}`,
      "insert into named values (3, 'b')",
    ],
  },
  references: {
    reads: ["select parent from child where id = 1", `select n from parent where id = ${id}`],
    writes: [
      `delete from parent where id = ${id}`,
      `insert into child values (2, ${id})`,
      "update child set parent = 2 where id = 1",
      `update parent set n = n + 1 where id = ${id}`,
    ],
  },
  hidden: {
    reads: ["select peek() as n", "select n from totals", `select n from plain where id = ${id}`],
    writes: [
      "select bump() as n",
      "update watched set n = 2 where id = 1",
      `update plain set n = n + 1 where id = ${id}`,
    ],
  },
  snapshots: {
    reads: [`select n from plain where id = ${id}`, `select n from parent where id = ${id}`],
    writes: [
      `update plain set n = n + (select n from parent where id = 1) where id = ${id}`,
      `update parent set n = n * 2 where id = ${id}`,
      `select n from plain where id = ${id}`,
      `select n from parent where id = ${id}`,
    ],
  },
});

const postgresOnly = {
  reads: ["select n from plain where id = 1"],
  writes: [
    "insert into ruled values (1)",
    "insert into lefts default values returning id",
    "insert into rights default values returning id",
    "select pg_try_advisory_xact_lock(1) as got",
  ],
};

/** Two sessions that write, and at times one that reads. A transaction begins with its first statement. */
function randomProgram(seed, server) {
  const pick = picker(seed);
  const themesFor = (id) => Object.values({ ...themes(id), ...(server === "postgres" && { postgresOnly }) });
  const statement = (kinds) => pick(themesFor(pick([1, 2]))[seed % themesFor(1).length][pick(kinds)]);
  const writer = (length) => {
    const statements = Array.from({ length }, () => statement(["writes", "writes", "reads"]));
    const level = pick([undefined, "read committed", "repeatable read", "serializable"]);
    if (!level) return statements;
    const begin = server === "postgres" ? "begin isolation level %" : "set transaction isolation level %; begin";
    const [first, ...rest] = statements;
    return [`${begin.replace("%", level)}; ${first}`, ...rest, pick(["commit", "commit", "commit", "rollback"])];
  };
  return pick([true, false]) ? [writer(2), writer(2)] : [writer(1), writer(1), [statement(["reads"])]];
}

const isDeadlock = (result) => result === "40P01" || result === "ER_LOCK_DEADLOCK";

for (const [server, programs] of Object.entries({ postgres: 18, mariadb: 5, mysql: 5 })) {
  test(`transactions on ${server}`, needs(server), async (t) => {
    const url = await database(server);
    const [admin, ...clients] = await connections(4, url);
    const isPostgres = server === "postgres";
    await admin.sql(tables + routines[isPostgres ? "postgres" : "innodb"]);
    const setup = () => admin.sql(isPostgres ? `${reset} select setval('tickets', 1)` : reset);

    const run = (client, text) =>
      client.client.query(text).then(
        (reply) => {
          const all = isPostgres ? reply : reply[0];
          const last = text.includes(";") ? all.at(-1) : all;
          return isPostgres ? [last.command, last.rowCount, last.rows] : (last.affectedRows ?? last);
        },
        (error) => error.code,
      );
    // Brute force leaves the choice of a deadlock's victim to the server's timers.
    const finish = async (results) =>
      results.flat().some(isDeadlock) ? "deadlock" : [results, await admin.sql(contents)];
    const isBlocked = async (index) => {
      const { id } = clients[index];
      if (isPostgres) return (await admin.sql(`select from unnest(pg_blocking_pids(${id}))`)) > 0;
      const waits = "performance_schema.data_lock_waits where requesting_thread_id = ps_thread_id(?)";
      if (server === "mysql") return (await admin.sql(`select 1 from ${waits}`, [id])).length > 0;
      const [{ Status }] = await admin.sql("show engine innodb status");
      return new RegExp(`^LOCK WAIT .*\\n\\w+ thread id ${id},`, "m").test(Status.split("LIST OF TRANSACTIONS")[1]);
    };
    // InnoDB locks a deleted row until it has purged it. Brute force, too, needs that to be the same in each order.
    const withoutPurge = {
      async setup() {
        await setup();
        const status = async () => (await admin.sql("show engine innodb status"))[0].Status;
        const goal = Number(/Trx id counter (\d+)/.exec(await status())[1]);
        const isPurged = (text) => /History list length 0/.test(text) || Number(/n:o < (\d+)/.exec(text)[1]) >= goal;
        while (!isPurged(await status())) await sleep(1);
        await admin.sql("start transaction with consistent snapshot");
      },
      finish: (results) => admin.sql("commit").then(() => finish(results)),
    };
    const setTimer = (value) =>
      isPostgres && Promise.all(clients.map(({ sql }) => sql(`set deadlock_timeout = ${value}`)));

    for (let seed = 1; seed <= programs * scale; seed++) {
      await t.test(`seed ${seed}`, async () => {
        const program = randomProgram(seed, server);
        const sessions = program.map((texts, index) => texts.map((text) => () => run(clients[index], text)));
        await setTimer(5);
        const wanted = await allOutcomes({ sessions, isBlocked, ...(isPostgres ? { setup, finish } : withoutPurge) });
        await setTimer("default");
        await assertSameOutcomes(wanted, program, sessions, finish, { services: [url], setup });
      });
    }
  });
}

test("commands and scripts on Redis", needs("redis"), async (t) => {
  const url = await database("redis");
  const [admin, ...clients] = Array.from({ length: 4 }, () => new Redis(url));
  const setup = () => admin.multi().flushdb().set("a", 1).rpush("list", "a", "b").exec();
  const finish = async (results) => [results, await admin.mget("a", "b"), await admin.lrange("list", 0, -1)];
  const commands = (key) => [
    ["get", key],
    ["incr", key],
    ["del", key],
    ["mget", "a", "b"],
    ["rename", "a", "b"],
    ["set", key, "5", "EX", "100", "NX"],
    ["dbsize"],
    ["sort", "list", "BY", "nosort", "GET", "*"],
    ["rpoplpush", "list", "list"],
    ["eval", "return redis.call('incrby', ARGV[1], 10)", 0, key],
    ["eval", "return redis.call('get', redis.call('lindex', KEYS[1], 0))", 1, "list"],
  ];
  for (let seed = 1; seed <= 8 * scale; seed++) {
    await t.test(`seed ${seed}`, async () => {
      const pick = picker(seed);
      const program = [2, 2, 1].map((length) => Array.from({ length }, () => pick(commands(pick(["a", "b"])))));
      const step = (client, words) => () => client.call(...words).catch((error) => error.message);
      const sessions = program.map((lines, index) => lines.map((words) => step(clients[index], words)));
      const wanted = await allOutcomes({ sessions, setup, isBlocked: () => false, finish });
      await assertSameOutcomes(wanted, program, sessions, finish, { services: [url], setup });
    });
  }
});

async function assertSameOutcomes(wanted, program, sessions, finish, options) {
  const inOrder = async (steps) => {
    const results = [];
    for (const step of steps) results.push(await step());
    return results;
  };
  const found = await outcomesOf(async () => finish(await Promise.all(sessions.map(inOrder))), options);
  const difference = {
    missed: wanted.filter((one) => !found.includes(one)),
    extra: found.filter((one) => !wanted.includes(one)),
  };
  assert.deepEqual(difference, { missed: [], extra: [] }, JSON.stringify({ program, ...difference }, null, 1));
}
