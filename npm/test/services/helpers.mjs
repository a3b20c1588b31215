import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { basename } from "node:path";
import { explore } from "hocket";
import mysql from "mysql2/promise";
import pg from "pg";

export const servers = JSON.parse(process.env.HOCKET_SERVERS);

/** The options of a test that needs these servers. CI allows no skips. */
export function needs(...names) {
  const missing = names.filter((name) => !servers[name]).join(" and ");
  assert.ok(!missing || !process.env.HOCKET_NO_SKIPS, `${missing} is not installed`);
  return { skip: missing ? `${missing} is not installed` : false };
}

/** Test files run side by side, so each has databases of its own. */
const file = basename(process.argv[1]).replace(/\W.*/, "");
const redisDatabases = ["cases", "drivers", "redis", "property", "refusals", "transport", "runners", "cleanup"];

/** Gives the URL of an empty database. */
export async function database(server, name = file) {
  const url = new URL(servers[server].url);
  if (server === "redis") return `${url}/${redisDatabases.indexOf(name) + 1}`;
  if (server === "mysql") url.search = "allowPublicKeyRetrieval=true";
  const admin = await connect(url.href);
  await admin.sql(`drop database if exists t_${name}${server === "postgres" ? " with (force)" : ""}`);
  await admin.sql(`create database t_${name}`);
  await admin.end();
  url.pathname = `t_${name}`;
  return url.href;
}

/** One connection, by pg or mysql2. `sql` gives the rows of a query, or else the count of rows changed. */
export async function connect(url, options) {
  if (url.startsWith("postgres")) {
    const client = new pg.Client({ connectionString: url, ...options });
    await client.connect();
    const rowsOf = (result) => (result.fields?.length ? result.rows : result.rowCount);
    return {
      sql: (...args) => client.query(...args).then(rowsOf),
      id: client.processID,
      end: () => client.end(),
      client,
    };
  }
  const client = await mysql.createConnection({ uri: url, multipleStatements: true, ...options });
  const rowsOf = ([result]) => result.affectedRows ?? result;
  return { sql: (...args) => client.query(...args).then(rowsOf), id: client.threadId, end: () => client.end(), client };
}

export const connections = (count, url) => Promise.all(Array.from({ length: count }, () => connect(url)));

/** The limit of real time is far off, so that a loaded machine changes no verdict. */
export const search = (body, options) => explore(body, { ioTimeout: 60_000, ...options });

/** Most tests need only the schedules with up to two steps out of order. */
export const brief = process.env.HOCKET_THOROUGH ? {} : { preemptions: 2 };

/** Gives a search's report, also if a schedule fails. */
export const reportOf = (body, options) =>
  search(body, options).catch((error) => error.report ?? Promise.reject(error));

/** Gives "green", the kind of failure, or "inconclusive". */
export const verdictOf = ({ verdict, failure }) => failure?.kind ?? (/pass|bounded/.test(verdict) ? "green" : verdict);

export const storyOf = ({ failure }) => failure?.story.map((step) => step.text).join("\n") ?? "";

export async function expect(verdict, body, options) {
  const report = await reportOf(body, options);
  const explained = [report.message, report.failure?.message, storyOf(report)].join("\n");
  assert.ok([verdict].flat().includes(verdictOf(report)), `wanted ${verdict}, and got: ${explained}`);
  return report;
}

/** All that `work` gives in a search that ends green, as sorted JSON. */
export async function outcomesOf(work, options) {
  const seen = new Set();
  await expect("green", async () => void seen.add(JSON.stringify(await work())), options);
  return [...seen].sort();
}

/** Asserts that a search ends without a verdict, and gives its error. */
export async function refused(message, body, options) {
  const error = await search(body, options).then(
    (report) => assert.fail(`the search resolved: ${report.message}`),
    (error) => error,
  );
  assert.match(error.message, message);
  assert.equal(error.report, undefined);
  return error;
}

/** Runs Node as if from a shell, and not as a child of this test runner. */
export function node(args, env) {
  const { NODE_TEST_CONTEXT: _, ...inherited } = process.env;
  const options = { env: { ...inherited, NO_COLOR: "1", ...env }, encoding: "utf8" };
  const { status, stdout, stderr } = spawnSync(process.execPath, args, options);
  assert.equal(status, 0, stdout + stderr);
  return stdout + stderr;
}
