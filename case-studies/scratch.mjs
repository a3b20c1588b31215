import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";

const servers = () => JSON.parse(process.env.HOCKET_SERVERS);

/** Gives the URL of a new, empty PostgreSQL database. */
export async function postgresDatabase(name) {
  const url = new URL(servers().postgres.url);
  const admin = new pg.Client(url.href);
  await admin.connect();
  await admin.query(`drop database if exists ${name} with (force)`);
  await admin.query(`create database ${name}`);
  await admin.end();
  url.pathname = name;
  return url.href;
}

/** Test files run side by side, so each takes a Redis database of its own. */
export const redisDatabase = (number) => `${servers().redis.url}/${number}`;

/** Gives a scratch folder, and the function that empties it. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "hocket-study-"));
  const remove = () => rmSync(folder, { recursive: true, force: true });
  process.on("exit", remove);
  const empty = () => {
    remove();
    mkdirSync(folder);
  };
  return { folder, empty };
}
