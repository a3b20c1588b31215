// One job in each driver and ORM: add 1 to a counter in a transaction, with or without a lock on the row that is read.

import { createRequire } from "node:module";
import postgres from "postgres";
import { node } from "./helpers.mjs";

const require = createRequire(import.meta.url);
const isPostgres = (url) => url.startsWith("postgres");
const suffix = (locks) => (locks ? " for update" : "");

async function inTransaction(connection, work) {
  try {
    await connection.query("begin");
    await work();
    await connection.query("commit");
  } finally {
    connection.release();
  }
}

const withPg = (named) => (url) => {
  const pool = new (require("pg").Pool)({ connectionString: url });
  return async (locks) => {
    const client = await pool.connect();
    const query = (text, ...values) => client.query({ text, values, name: named ? text : undefined });
    await inTransaction(client, async () => {
      const { rows } = await query(`select n from counters where id = $1${suffix(locks)}`, 1);
      await query("update counters set n = $1 where id = $2", rows[0].n + 1, 1);
    });
  };
};

const withMysql2 = (method) => (url) => {
  const pool = require("mysql2/promise").createPool(url);
  return async (locks) => {
    const connection = await pool.getConnection();
    await inTransaction(connection, async () => {
      const [[{ n }]] = await connection[method](`select n from counters where id = ?${suffix(locks)}`, [1]);
      await connection[method]("update counters set n = ? where id = ?", [n + 1, 1]);
    });
  };
};

function postgresJS(url) {
  const sql = postgres(url, { max: 2 });
  return (locks) =>
    sql.begin(async (sql) => {
      const [{ n }] = await sql`select n from counters where id = ${1} ${locks ? sql`for update` : sql``}`;
      await sql`update counters set n = ${n + 1} where id = ${1}`;
    });
}

function knex(url) {
  const db = require("knex")({ client: isPostgres(url) ? "pg" : "mysql2", connection: url });
  return (locks) =>
    db.transaction(async (trx) => {
      const row = () => trx("counters").where({ id: 1 });
      const [{ n }] = await (locks ? row().forUpdate() : row());
      await row().update({ n: n + 1 });
    });
}

function kysely(url) {
  const { Kysely, MysqlDialect, PostgresDialect } = require("kysely");
  const dialect = isPostgres(url)
    ? new PostgresDialect({ pool: new (require("pg").Pool)({ connectionString: url }) })
    : new MysqlDialect({ pool: require("mysql2").createPool(url) });
  const db = new Kysely({ dialect });
  return (locks) =>
    db.transaction().execute(async (trx) => {
      const query = trx.selectFrom("counters").select("n").where("id", "=", 1);
      const [{ n }] = await (locks ? query.forUpdate() : query).execute();
      await trx
        .updateTable("counters")
        .set("n", n + 1)
        .where("id", "=", 1)
        .execute();
    });
}

async function drizzle(url) {
  const { eq } = await import("drizzle-orm");
  const core = await import(isPostgres(url) ? "drizzle-orm/pg-core" : "drizzle-orm/mysql-core");
  const integer = core.integer ?? core.int;
  const counters = (core.pgTable ?? core.mysqlTable)("counters", { id: integer().primaryKey(), n: integer() });
  const driver = await import(isPostgres(url) ? "drizzle-orm/postgres-js" : "drizzle-orm/mysql2");
  const db = driver.drizzle(url);
  return (locks) =>
    db.transaction(async (tx) => {
      const query = tx.select().from(counters).where(eq(counters.id, 1));
      const [{ n }] = await (locks ? query.for("update") : query);
      await tx
        .update(counters)
        .set({ n: n + 1 })
        .where(eq(counters.id, 1));
    });
}

function sequelize(url) {
  const { Sequelize, INTEGER } = require("sequelize");
  const db = new Sequelize(url, { logging: false });
  const Counter = db.define("counter", { n: INTEGER }, { timestamps: false });
  return (locks) =>
    db.transaction(async (transaction) => {
      const counter = await Counter.findByPk(1, { transaction, lock: locks });
      await counter.update({ n: counter.n + 1 }, { transaction });
    });
}

async function typeorm(url) {
  const { DataSource, EntitySchema } = require("typeorm");
  const columns = { id: { type: "int", primary: true }, n: { type: "int" } };
  const Counter = new EntitySchema({ name: "counters", columns });
  const type = isPostgres(url) ? "postgres" : "mysql";
  const db = await new DataSource({
    type,
    url,
    entities: [Counter],
    extra: { allowPublicKeyRetrieval: true },
  }).initialize();
  return (locks) =>
    db.transaction(async (manager) => {
      const { n } = await manager.findOne(Counter, { where: { id: 1 }, lock: locks && { mode: "pessimistic_write" } });
      await manager.update(Counter, 1, { n: n + 1 });
    });
}

function prisma(url) {
  // Generating a client needs no engine for migrations, which Prisma would otherwise download.
  const offline = { CHECKPOINT_DISABLE: "1", PRISMA_SCHEMA_ENGINE_BINARY: process.execPath };
  node(["node_modules/prisma/build/index.js", "generate"], offline);
  const adapter = new (require("@prisma/adapter-pg").PrismaPg)({ connectionString: url });
  const db = new (require("@prisma/client").PrismaClient)({ adapter });
  return (locks) =>
    db.$transaction(async (tx) => {
      if (locks) await tx.$queryRaw`select 1 from counters where id = ${1} for update`;
      const { n } = await tx.counter.findUnique({ where: { id: 1 } });
      await tx.counter.update({ where: { id: 1 }, data: { n: n + 1 } });
    });
}

const prepared = { "mysql2, text": withMysql2("query"), "mysql2, prepared": withMysql2("execute") };

export const libraries = {
  postgres: {
    pg: withPg(false),
    "pg, named statements": withPg(true),
    "postgres.js": postgresJS,
    ...{ knex, kysely, drizzle, sequelize, typeorm, prisma },
  },
  mariadb: { ...prepared, knex, sequelize, drizzle },
  mysql: { ...prepared, kysely, typeorm },
};
