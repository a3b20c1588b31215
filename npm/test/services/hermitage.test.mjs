// Hermitage's table (Kleppmann, CC BY 4.0), from transactions in no fixed order. cases/ has PostgreSQL's rows.

import { test } from "node:test";
import mysql from "mysql2/promise";
import { anomalies, rows } from "./cases/anomalies.mjs";
import { brief, database, expect, needs } from "./helpers.mjs";

const skews = ["write skew", "write skew on a predicate"];
const allowed = {
  "read uncommitted": Object.keys(anomalies),
  "read committed": ["lost update", "read skew", "phantom", ...skews],
  "repeatable read": ["lost update", ...skews],
  serializable: [],
};

for (const server of ["mariadb", "mysql"]) {
  test(`InnoDB, on ${server}`, needs(server), async (t) => {
    const url = await database(server);
    const pool = mysql.createPool({ uri: url, multipleStatements: true });
    await pool.query("create table halls (id int primary key, seats int)");
    // From 11.6 on, MariaDB by default refuses a lost update at repeatable read.
    const [snapshots] = await pool.query("show variables like 'innodb_snapshot_isolation'");
    if (snapshots[0]?.Value === "ON") pool.on("connection", (one) => one.query("set innodb_snapshot_isolation = off"));

    const at = (level) => async (work) => {
      const connection = await pool.getConnection();
      try {
        await connection.query(`set session transaction isolation level ${level}`);
        await connection.beginTransaction();
        const result = await work(async (text) => (await connection.query(text))[0]);
        await (result === "rollback" ? connection.rollback() : connection.commit());
        return result;
      } catch (error) {
        await connection.rollback();
        if (error.code !== "ER_LOCK_DEADLOCK") throw error;
      } finally {
        connection.release();
      }
    };
    const options = { ...brief, services: [url], setup: () => pool.query(`delete from halls; ${rows}`) };
    for (const [level, names] of Object.entries(allowed)) {
      for (const [name, body] of Object.entries(anomalies)) {
        const want = names.includes(name) ? "assert" : "green";
        await t.test(`${name}, ${level}`, () => expect(want, () => body(at(level)), options));
      }
    }
  });
}
