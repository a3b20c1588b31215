// Write skew
//
// A doctor may leave if another stays on call. Each sees two, and changes only her own
// row, so no lock is contested and even `repeatable read` lets both go. The fix is
// `serializable`: PostgreSQL then refuses one of them, who has to stay.
import assert from "node:assert/strict";
import { explore } from "hocket";
import pg from "pg";

const { DATABASE_URL, FIXED } = process.env;
const pool = new pg.Pool({ connectionString: DATABASE_URL, allowExitOnIdle: true });
const isolation = FIXED ? "serializable" : "repeatable read";

async function leave(name) {
  const db = await pool.connect();
  try {
    await db.query(`begin isolation level ${isolation}`);
    const { rows } = await db.query("select name from on_call");
    if (rows.length > 1) await db.query("delete from on_call where name = $1", [name]);
    await db.query("commit");
  } catch (error) {
    await db.query("rollback");
    if (error.code !== "40001") throw error;
  } finally {
    db.release();
  }
}

async function bothLeave() {
  await Promise.all([leave("Ana"), leave("Eva")]);
  const { rows } = await pool.query("select name from on_call");
  assert(rows.length > 0, "nobody is on call");
}

await pool.query("create table if not exists on_call (name text)");
const setup = () => pool.query("delete from on_call; insert into on_call values ('Ana'), ('Eva')");
export const report = await explore(bothLeave, { services: [DATABASE_URL], setup });
