import type { Database } from "./database.ts";

/** Adds a user, and gives false if the address is taken. */
export async function signUp(db: Database, email: string): Promise<boolean> {
  const taken = await db.query("select id from users where email = ?", email);
  if (taken.length > 0) return false;
  await db.query("insert into users (email) values (?)", email);
  return true;
}
