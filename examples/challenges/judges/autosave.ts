import { assert, remote } from "hocket";
import * as fix from "../autosave.ts";
import { needs, trial } from "./judge.ts";

needs(fix, "saver");
const texts = ["Hi", "Hi Bo", "Hi Bo!"];
let stored = -1;
const user = remote({ type: () => {} });
const server = remote({
  store(text: string) {
    assert(texts.includes(text), `"${text}" is stored, which nobody typed`);
    assert(texts.indexOf(text) >= stored, `"${text}" overwrites the newer "${texts[stored]}"`);
    stored = texts.indexOf(text);
  },
});

async function main() {
  const save = fix.saver(server.store);
  const saves = [];
  for (const [version, text] of texts.entries()) {
    if (version > 0) await user.type();
    const check = () => assert(stored >= version, `save("${text}") settles before that text is stored`);
    saves.push(Promise.resolve(save(text)).then(check));
  }
  await Promise.all(saves);
}

trial({ main });
