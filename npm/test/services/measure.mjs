// For bench/: prints what searches on real services cost, as JSON. Run it under servers.mjs.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { readdirSync } from "node:fs";
import { availableParallelism } from "node:os";
import { explore } from "hocket";
import pg from "pg";
import { database, verdictOf } from "./helpers.mjs";

process.env.PG_URL = await database("postgres", "cases");
process.env.REDIS_URL = await database("redis", "cases");

async function timed(work) {
  const start = performance.now();
  const result = await work();
  return { result, ms: performance.now() - start };
}

const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];
const searchOf = (services, { body, setup }) => explore(body, { services, setup }).catch((error) => error.report);

/** A schedule against a plain run of setup and the body, in turns. */
async function cost(services, sample) {
  const ratios = [];
  for (let round = 0; round < 3; round++) {
    const search = await timed(() => searchOf(services, sample));
    const plain = await timed(async () => {
      for (let i = 0; i < 100; i++) await sample.setup().then(sample.body);
    });
    ratios.push(search.ms / search.result.schedules / (plain.ms / 100));
  }
  return median(ratios);
}

/** How many of 50 searches end as the first does, while other processes keep every core busy. */
async function steadiness(services, sample) {
  const spin = "process.on('disconnect', process.exit); (function spin() { setImmediate(spin); })()";
  const spinner = () => spawn(process.execPath, ["--eval", spin], { stdio: ["ignore", "ignore", "ignore", "ipc"] });
  const spinners = Array.from({ length: availableParallelism() }, spinner);
  const endings = [];
  for (let i = 0; i < 50; i++) {
    const report = await searchOf(services, sample);
    endings.push(report && [verdictOf(report), report.schedules, report.failure?.replay].join());
  }
  for (const spinner of spinners) spinner.kill();
  return endings.filter((ending) => ending && ending === endings[0]).length;
}

const figures = { cases: {}, costs: {}, three: {}, steady: {} };
const repeated = ["read, then write", "opposite orders", "free it anyway", "write skew, serializable"];
const repetitions = [];
const costed = ["for update", "one order", "set after the write", "lost update, serializable"];
for (const file of readdirSync("cases").filter((name) => name !== "anomalies.mjs")) {
  const { cases, services } = await import(`./cases/${file}`);
  for (const [name, sample] of Object.entries(cases)) {
    const { result, ms } = await timed(() => searchOf(services, sample));
    assert.ok([sample.want].flat().includes(verdictOf(result)), `${file}: ${name}`);
    figures.cases[`${file}: ${name}`] = ms;
    if (costed.includes(name)) figures.costs[`${file}: ${name}`] = await cost(services, sample);
    if (repeated.includes(name)) repetitions.push([`${file}: ${name}`, services, sample]);
  }
}

const pool = new pg.Pool({ connectionString: process.env.PG_URL });
await pool.query("create table accounts (id int primary key, cents int); create table ledger (account int, cents int)");
const setup = () =>
  pool.query("delete from ledger; delete from accounts; insert into accounts values (1, 100), (2, 100), (3, 100)");

async function withdraw(id) {
  const db = await pool.connect();
  await db.query("begin");
  const { rows } = await db.query("select cents from accounts where id = $1 for update", [id]);
  await db.query("update accounts set cents = $2 where id = $1", [id, rows[0].cents - 10]);
  await db.query("insert into ledger values ($1, -10)", [id]);
  await db.query("select cents from accounts where id = $1", [id]);
  await db.query("commit");
  db.release();
}

for (const [name, ids] of Object.entries({ "one row": [1, 1, 1], "three rows": [1, 2, 3] })) {
  const body = async () => {
    await Promise.all(ids.map(withdraw));
    assert.equal((await pool.query("select sum(cents)::int as n from accounts")).rows[0].n, 270);
  };
  const { result, ms } = await timed(() => searchOf([process.env.PG_URL], { body, setup }));
  assert.equal(verdictOf(result), "green");
  figures.three[name] = ms;
}
for (const [name, services, sample] of repetitions) figures.steady[name] = await steadiness(services, sample);
process.stdout.write(JSON.stringify(figures), () => process.exit());
