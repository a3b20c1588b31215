// Autosave
//
// An editor saves after each change. Pick the events so that the server ends
// up with old text. Then mend it. Waiting a little first is no cure.
import { assert, remote, task } from "hocket";

/** Gives a function whose promise settles once its text, or newer, is stored. */
export function saver(store: (text: string) => Promise<void>) {
  return async function save(text: string) {
    await store(text);
  };
}

task(async function main() {
  let stored = "";
  const server = remote({
    store(text: string) {
      stored = text;
    },
  });
  const save = saver(server.store);
  await Promise.all([save("Dear"), save("Dear Ana")]);
  assert(stored === "Dear Ana", `the server keeps "${stored}"`);
});
