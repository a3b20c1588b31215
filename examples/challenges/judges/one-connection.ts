import { assert, choose, remote } from "hocket";
import * as fix from "../one-connection.ts";
import { needs, trial } from "./judge.ts";

needs(fix, "lazily");
let refusals = choose([0, 1]);
let opened = 0;
let asked = false;
const user = remote({ click: () => {} });
const server = remote({
  connect() {
    if (refusals-- > 0) throw new Error("refused");
    assert(++opened === 1, "a second connection is opened");
    return 42;
  },
});

async function main() {
  const connected = fix.lazily(() => {
    assert(asked, "it connects before anybody wants a connection");
    return server.connect();
  });
  asked = true;
  const mayFail = refusals > 0;
  const uses = await Promise.allSettled([connected(), user.click().then(connected), user.click().then(connected)]);
  for (const use of uses) {
    assert(use.status === "fulfilled" ? use.value === 42 : mayFail, "a caller does not get the connection");
  }
  const later = await Promise.allSettled([connected()]);
  assert(later[0].status === "fulfilled", "one failed connect is remembered for ever");
  assert(later[0].value === 42 && opened === 1, "a caller does not get the connection");
}

trial({ main });
