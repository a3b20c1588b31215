// Lost lines
//
// A logger collects lines, and sends them in batches. Pick the events so that
// a line is never sent. Then mend it, so that each is sent exactly once, also
// if two flushes overlap.
import { assert, remote, task } from "hocket";

export function logger(send: (lines: string[]) => Promise<void>) {
  let waiting: string[] = [];
  return {
    log(line: string) {
      waiting.push(line);
    },
    async flush() {
      await send(waiting);
      waiting = [];
    },
  };
}

task(async function main() {
  const received: string[] = [];
  const server = remote({ send: (lines: string[]) => void received.push(...lines) });
  const user = remote({ click: () => {} });
  const { log, flush } = logger(server.send);
  log("started");
  const flushed = flush();
  await user.click();
  await user.click();
  log("clicked twice");
  await flushed;
  await flush();
  assert(received.length === 2, "a line is lost");
});
