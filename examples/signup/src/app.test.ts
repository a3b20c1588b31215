import { explore, remote } from "hocket";
import { afterAll, expect, test } from "vitest";
import { createApp } from "./app.ts";
import { type Database, openDatabase } from "./database.ts";

const sqlite = openDatabase();
const empty = () => sqlite.query("delete from users");
afterAll(() => sqlite.close());

async function post(db: Database, email: string): Promise<number> {
  const response = await createApp(db).request("/users", { method: "POST", body: JSON.stringify({ email }) });
  return response.status;
}

test("an address can sign up only once", async () => {
  await empty();
  expect(await post(sqlite, "ana@example.org")).toBe(201);
  expect(await post(sqlite, "ana@example.org")).toBe(409);
});

test("a double click signs up only once", () =>
  explore(
    async () => {
      const db = remote(sqlite);
      const statuses = await Promise.all([post(db, "ana@example.org"), post(db, "ana@example.org")]);
      expect(statuses.sort()).toEqual([201, 409]);
    },
    { setup: empty, exhaustive: true },
  ));
