import assert from "node:assert/strict";
import { test } from "node:test";
import pg from "pg";
import { fails, holds } from "./helpers.mjs";
import { postgresDatabase } from "./scratch.mjs";

/** Two requests follow one magic link, as a mail scanner and its reader do. */
async function twoClicks(name) {
  const { betterAuth } = await import(name);
  const { magicLink } = await import(`${name}/plugins/magic-link`);
  const { getMigrations } = await import(`${name}/db/migration`);
  const url = await postgresDatabase(name.replaceAll("-", "_"));
  const database = new pg.Pool({ connectionString: url });
  let link;
  const sendMagicLink = ({ url }) => {
    link = url;
  };
  const settings = {
    database,
    baseURL: "http://localhost",
    secret: "a scratch secret that guards nothing at all",
    telemetry: { enabled: false },
    verification: { disableCleanup: true }, // a module remembers when it last swept
    plugins: [magicLink({ sendMagicLink })],
  };
  await (await getMigrations(settings)).runMigrations();
  const auth = betterAuth(settings);
  const email = "ana@example.org";
  await database.query(`insert into "user" (id, name, email, "emailVerified") values ('ana', 'Ana', $1, true)`, [
    email,
  ]);
  const setup = async () => {
    await database.query("delete from session; delete from verification");
    await auth.api.signInMagicLink({ body: { email }, headers: new Headers() });
  };
  const body = async () => {
    await Promise.all([auth.handler(new Request(link)), auth.handler(new Request(link))]);
    const { rowCount } = await database.query("select id from session");
    assert.equal(rowCount, 1, `one link made ${rowCount} sessions`);
  };
  return [body, { services: [url], setup }];
}

test("better-auth 1.6.10: a magic link signs in twice", async (t) =>
  fails(t, /made 2 sessions/, ...(await twoClicks("better-auth-old"))));

test("better-auth 1.7.30: it does not", async (t) => holds(t, ...(await twoClicks("better-auth"))));
