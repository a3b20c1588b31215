// A deadlock
//
// Two transfers update the same two accounts, in opposite orders. Each gets one row's
// lock and waits for the other's, until PostgreSQL ends one of them with an error. The
// fix updates the lower id first, so that one transfer simply waits for the other.
import assert from "node:assert/strict";
import { explore } from "hocket";
import pg from "pg";

const { DATABASE_URL, FIXED } = process.env;
const pool = new pg.Pool({ connectionString: DATABASE_URL, allowExitOnIdle: true });

async function transfer(from, to, amount) {
  const changes = [
    { id: from, by: -amount },
    { id: to, by: amount },
  ];
  if (FIXED) changes.sort((a, b) => a.id - b.id);
  const db = await pool.connect();
  try {
    await db.query("begin");
    for (const { id, by } of changes) {
      await db.query("update accounts set money = money + $1 where id = $2", [by, id]);
    }
    await db.query("commit");
  } catch (error) {
    await db.query("rollback");
    return error.message;
  } finally {
    db.release();
  }
}

async function twoTransfers() {
  const errors = await Promise.all([transfer(1, 2, 30), transfer(2, 1, 10)]);
  assert(!errors.some(Boolean), `a transfer failed: ${errors.join("")}`);
}

await pool.query("create table if not exists accounts (id int primary key, money int)");
const setup = () => pool.query("delete from accounts; insert into accounts values (1, 100), (2, 100)");
export const report = await explore(twoTransfers, { services: [DATABASE_URL], setup });
