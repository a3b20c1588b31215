// A failure as its test shows it, and its trace as a file.

import { mkdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import type * as api from "../../hocket.d.ts";
import type { Engine } from "../engine/engine.ts";
import { linesOf, sourceLine } from "../text/places.ts";
import { clip } from "../text/words.ts";

export function tell(report: api.Report, failure: api.Failure, ownFile: string): string {
  const steps = failure.story.map(({ text, file = ownFile, line }, index) => {
    const step = `${String(index + 1).padStart(3)}. ${text.split("\n", 1)[0]}\n`;
    return line ? `${step}${clip(`       ${file}:${line}  ${sourceLine({ file, line }).trim()}`, 110)}\n` : step;
  });
  const story = steps.length > 0 ? `${steps.join("")}\n` : "";
  return `${report.message}\n\n${story}${failure.message}\n\nto see it again, run this test with HOCKET_REPLAY=${failure.replay}`;
}

/** The name depends on the trace, so that two tests of one file never overwrite each other's. */
export function writeTrace(engine: Engine, folder: string): string {
  const [file = "", ...others] = engine.files;
  const source = (file: string) => linesOf(file).join("\n");
  const imports = Object.fromEntries(others.map((file) => [file, source(file)]));
  const trace = engine
    .read("trace")
    .replace(/^.*/, (header) =>
      JSON.stringify({ ...JSON.parse(header), file: basename(file), source: source(file), imports }),
    );
  const crypto: typeof import("node:crypto") = require("node:crypto"); // most searches need not load it
  const digest = crypto.createHash("sha256").update(trace).digest("hex").slice(0, 8);
  const path = join(folder, `${basename(file)}-${digest}.trace`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(path, trace);
  return path;
}
