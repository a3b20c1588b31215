// A reporter for `node --test`. It prints what failed, what was skipped, and one line of counts.

import { basename, relative } from "node:path";
import { inspect } from "node:util";

export default async function* summary(events) {
  const counts = { passed: 0, failed: 0, skipped: 0 };
  const printed = new Map();
  const started = Date.now();
  for await (const { type, data } of events) {
    if (type === "test:stdout" || type === "test:stderr") {
      if (data.message.startsWith("SKIP:")) yield data.message;
      else printed.set(data.file, (printed.get(data.file) ?? "") + data.message);
    } else if (type === "test:diagnostic" && data.message.startsWith("Error:")) {
      yield `${data.message}\n`; // such as an exception after a test has ended
    } else if (type === "test:pass" && data.skip) {
      counts.skipped++;
      yield `SKIP: ${data.name}: ${data.skip}\n`;
    } else if (type === "test:pass" && data.details.type !== "suite") {
      counts.passed++;
    } else if (type === "test:fail" && data.details.error.failureType !== "subtestsFailed") {
      counts.failed++;
      const { error } = data.details;
      yield `FAIL: ${data.name} (${relative(".", data.file)}:${data.line})\n`;
      yield `${printed.get(data.file) ?? ""}${inspect(error.cause ?? error)}\n\n`;
      printed.delete(data.file);
    }
  }
  const suite = basename(process.env.npm_config_local_prefix ?? process.cwd());
  const tally = Object.entries(counts).map(([word, count]) => `${count} ${word}`);
  yield `${suite}: ${tally.join(", ")}, in ${Math.round((Date.now() - started) / 1000)} s\n`;
}
