import express from "express";
import pg from "pg";

export const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
export const app = express();

/** Runs work in a transaction, and gives its result. */
async function transaction<T>(work: (db: pg.PoolClient) => Promise<T>): Promise<T> {
  const db = await pool.connect();
  try {
    await db.query("begin");
    const result = await work(db);
    await db.query("commit");
    return result;
  } catch (error) {
    await db.query("rollback");
    throw error;
  } finally {
    db.release();
  }
}

app.post("/spend/:code", async ({ params: { code } }, response) => {
  const spent = await transaction(async (db) => {
    const { rows } = await db.query("select spent from vouchers where code = $1", [code]);
    if (rows[0]?.spent !== false) return false;
    await db.query("update vouchers set spent = true where code = $1", [code]);
    return true;
  });
  response.sendStatus(spent ? 200 : 409);
});

app.post("/buy/:item", async ({ params: { item } }, response) => {
  const sold = await transaction(async (db) => {
    const { rowCount } = await db.query("update shelf set stock = stock - 1 where item = $1 and stock > 0", [item]);
    if (rowCount) await db.query("insert into orders (item) values ($1)", [item]);
    return rowCount;
  });
  response.sendStatus(sold ? 200 : 409);
});
