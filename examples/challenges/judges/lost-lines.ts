import { assert, remote } from "hocket";
import * as fix from "../lost-lines.ts";
import { needs, trial } from "./judge.ts";

needs(fix, "logger");
const received: string[] = [];
let flushes = 0;
const user = remote({ click: () => {} });
const server = remote({
  send(lines: string[]) {
    for (const line of lines) assert(!received.includes(line), `"${line}" is sent twice`);
    received.push(...lines);
  },
});

async function main() {
  const logger = fix.logger((lines) => {
    assert(flushes > 0, "lines are sent one by one, before any flush");
    return server.send(lines);
  });
  const flush = () => {
    flushes++;
    return logger.flush();
  };
  logger.log("one");
  logger.log("two");
  const first = flush();
  await user.click();
  logger.log("three");
  const second = flush();
  await user.click();
  logger.log("four");
  await Promise.all([first, second]);
  await flush();
  for (const line of ["one", "two", "three", "four"]) assert(received.includes(line), `"${line}" is never sent`);
}

trial({ main });
