import { Hono } from "hono";
import type { Database } from "./database.ts";
import { signUp } from "./users.ts";

export function createApp(db: Database): Hono {
  return new Hono().post("/users", async (c) => {
    const { email } = await c.req.json();
    if (typeof email !== "string") return c.json({ error: "email must be a string" }, 400);
    return (await signUp(db, email)) ? c.json({ email }, 201) : c.json({ error: "that address is taken" }, 409);
  });
}
