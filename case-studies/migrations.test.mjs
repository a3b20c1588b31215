import assert from "node:assert/strict";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import knex from "knex";
import { runner } from "node-pg-migrate";
import oldMigrate from "node-pg-migrate-old";
import pg from "pg";
import { fails, holds } from "./helpers.mjs";
import { postgresDatabase } from "./scratch.mjs";

const url = await postgresDatabase("migrations");
const admin = new pg.Pool({ connectionString: url });
const dropTables = () => admin.query("drop table if exists notes, pgmigrations, knex_migrations, knex_migrations_lock");
const options = { services: [url], setup: dropTables };

const twoInstances = (migrate) => async () => {
  const dir = fileURLToPath(new URL("migrations", import.meta.url));
  const start = () => migrate({ databaseUrl: url, dir, migrationsTable: "pgmigrations", direction: "up", log() {} });
  const results = await Promise.allSettled([start(), start()]);
  for (const { reason } of results) if (reason) assert.match(reason.message, /Another migration is already running/);
};

test("node-pg-migrate 5.9.0: two instances both create the table of migrations", (t) =>
  fails(t, /Unable to ensure migrations table/, twoInstances(oldMigrate.default), options));

// Each schedule opens two connections, so it covers only as many steps out of order as the race needs.
test("node-pg-migrate 7.9.1: they do not", (t) => holds(t, twoInstances(runner), { ...options, preemptions: 1 }));

test("knex 3.3.0: two instances leave two rows in the lock table", (t) => {
  const migrationSource = {
    getMigrations: async () => ["notes"],
    getMigrationName: (name) => name,
    getMigration: async () => ({ up: (db) => db.raw("create table notes (text text)"), down() {} }),
  };
  const instances = [1, 2].map(() => knex({ client: "pg", connection: url, migrations: { migrationSource } }));
  const body = async () => {
    await Promise.allSettled(instances.map((db) => db.migrate.latest()));
    const { rowCount } = await admin.query("select * from knex_migrations_lock");
    assert.equal(rowCount, 1, "the lock has two rows");
  };
  return fails(t, /the lock has two rows/, body, options);
});
