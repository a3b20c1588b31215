import type { Database } from "./database.ts";

/** Adds a user, and gives false if the address is taken. One statement both checks and inserts. */
export async function signUp(db: Database, email: string): Promise<boolean> {
  const added = await db.query(
    "insert into users (email) select ?1 where not exists (select 1 from users where email = ?1) returning id",
    email,
  );
  return added.length > 0;
}
