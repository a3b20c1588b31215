// A time-out frees a lock too early
//
// Giving up on a call does not stop it. When the time-out wins, the lock is
// freed while the write is on its way, and that lands on top of a newer one.
// Press "Find bugs", then turn `fixed` on, which holds the lock until it has.
import { assert, param, remote } from "hocket";

const fixed = param("fixed", false);
let stored = "";
const db = remote({
  write(text: string) {
    stored = text;
  },
});
let lock: Promise<unknown> = Promise.resolve();

async function orGiveUp(work: Promise<void>, ms: number) {
  let timer: ReturnType<typeof setTimeout> | undefined;
  await Promise.race([work, new Promise((resolve) => (timer = setTimeout(resolve, ms)))]);
  clearTimeout(timer);
}

async function save(text: string) {
  const written = lock.then(() => db.write(text));
  const answered = lock.then(() => orGiveUp(written, 5000));
  lock = fixed ? written : answered;
  await answered;
  await written;
}

await Promise.all([save("draft"), save("final")]);
console.log("stored:", stored);
assert(stored === "final", "an old write replaced a new one");
