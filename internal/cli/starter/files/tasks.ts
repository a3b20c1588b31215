// Two guests want the last seat.
//
//   hocket play tasks.ts      watch them in a browser
//   hocket run tasks.ts       run them here; add --lanes to see each turn
//   hocket explore tasks.ts   try every order in which their calls could arrive
//
// Then call book() without the mutex, and explore again. To test your own code, import it in place of book.
import { all, assert, mutex, remote } from "hocket";

const guests: string[] = [];
const db = remote({
  count: () => guests.length,
  add: (guest: string) => void guests.push(guest),
});

async function book(guest: string) {
  if ((await db.count()) > 0) return console.log(`no seat for ${guest}`);
  await db.add(guest);
  console.log(`${guest} has the seat`);
}

const desk = mutex("desk");
await all(["Ana", "Zoë"].map((guest) => () => desk.with(() => book(guest))));
assert(guests.length === 1, "the seat was sold twice");
