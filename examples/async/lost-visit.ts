// A lost update on a row
//
// Two requests count a visit in a database, for which `remote` stands in. This run is
// fine, but if both read the row before either has written it, a visit is lost. Press
// "Find bugs" to see that order. Then turn `fixed` on, which lets the database add.
import { assert, param, remote } from "hocket";

const fixed = param("fixed", false);

async function addVisit(user: string) {
  if (fixed) return await db.increment(user);
  const visits = await db.read(user);
  await db.write(user, visits + 1);
}

async function signIn(cookie: string) {
  await addVisit(await db.userOf(cookie));
}

const rows = new Map([["ana", 0]]);
const db = remote({
  userOf: (_cookie: string) => "ana",
  read: (user: string) => rows.get(user) ?? 0,
  write: (user: string, visits: number) => void rows.set(user, visits),
  increment: (user: string) => void rows.set(user, (rows.get(user) ?? 0) + 1),
});

await Promise.all([addVisit("ana"), signIn("c1")]);
console.log("visits:", rows.get("ana"));
assert(rows.get("ana") === 2, "a visit was lost");
