// One connection
//
// A client connects when it is first used. Pick the events so that it opens
// two connections. Then mend it. A connect may fail, and the next use must
// then try again.
import { assert, remote, task } from "hocket";

/** Gives a function that gives the connection. */
export function lazily(connect: () => Promise<number>) {
  let connection: number | undefined;
  return async function connected() {
    if (connection === undefined) connection = await connect();
    return connection;
  };
}

task(async function main() {
  let opened = 0;
  const server = remote({ connect: () => ++opened });
  const user = remote({ click: () => {} });
  const connected = lazily(server.connect);
  await Promise.all([connected(), user.click().then(connected)]);
  assert(opened === 1, "two connections are open");
});
