// A lost update
//
// Two HTTP requests each take 30 from a balance of 100, in a transaction. Both read 100,
// so both write 70. The fix reads with `for update`: the second request then waits for
// the first one's lock, and reads what that has written.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { explore } from "hocket";
import pg from "pg";

const { DATABASE_URL, FIXED } = process.env;
const pool = new pg.Pool({ connectionString: DATABASE_URL, allowExitOnIdle: true });

async function withdraw(_request, response) {
  const db = await pool.connect();
  await db.query("begin");
  const { rows } = await db.query(`select balance from wallets${FIXED ? " for update" : ""}`);
  await db.query("update wallets set balance = $1", [rows[0].balance - 30]);
  await db.query("commit");
  db.release();
  response.end();
}

const server = createServer(withdraw).listen(0, "127.0.0.1");
await once(server, "listening");
const post = () => fetch(`http://127.0.0.1:${server.address().port}/withdraw`, { method: "POST" });

async function twoRequests() {
  await Promise.all([post(), post()]);
  const { rows } = await pool.query("select balance from wallets");
  assert(rows[0].balance === 40, `60 were paid out, and ${rows[0].balance} of 100 are left`);
}

await pool.query("create table if not exists wallets (balance int)");
const setup = () => pool.query("delete from wallets; insert into wallets values (100)");
export const report = await explore(twoRequests, { services: [DATABASE_URL], setup }).finally(() => server.close());
