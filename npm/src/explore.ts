// explore: sets a search up, puts everything back, and words its result.

import { createHash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { types } from "node:util";
import type * as api from "../hocket.d.ts";
import { Engine } from "./engine.ts";
import { replaceGlobals } from "./globals.ts";
import { watch } from "./hooks.ts";
import * as mistakes from "./mistakes.ts";
import { callable, check, checkOptions, flag, text, timeSpan, whole } from "./options.ts";
import { forgetSources, here, linesOf, sourceLine } from "./places.ts";
import { pump } from "./pump.ts";
import { currentScope, shared } from "./scope.ts";
import { type Result, Search } from "./search.ts";
import { checkTimers } from "./timers.ts";
import { clip } from "./words.ts";

type Options = api.ExploreOptions<unknown>;

const isMoment = (value: unknown) => (typeof value === "number" || types.isDate(value)) && Number.isFinite(+value);
const rules = {
  schedules: whole(1),
  budget: timeSpan,
  preemptions: whole(0),
  seed: whole(0, Number.MAX_SAFE_INTEGER),
  replay: text,
  exhaustive: flag,
  setup: callable,
  epoch: ["a Date, or milliseconds since 1970", isMoment],
  ioTimeout: timeSpan,
  maxTurns: whole(1),
  earlyTimers: flag,
} as const;

export async function explore(body: (setup: never) => unknown, options: Options = {}): Promise<api.Report> {
  check("explore", "body", body, callable);
  checkOptions("explore", options, rules);
  if (types.isGeneratorFunction(body))
    throw new TypeError("explore: generators need the command line; pass an async function");
  const caller = { stack: "" };
  Error.captureStackTrace(caller, explore);
  const refuse = (message: string, more: { report?: api.Report; cause?: unknown } = {}): api.ExploreError => {
    const error = Object.assign(
      new Error(message, more),
      { name: "ExploreError" as const },
      more.report && { report: more.report },
    );
    // A runner prints an error's own properties, and the message has all that the report says.
    Object.defineProperties(error, { name: { enumerable: false }, report: { enumerable: false } });
    error.stack = `${error.name}: ${message}${caller.stack.replace(/^.*/, "")}`;
    return error;
  };
  if (shared.search) {
    if (currentScope()) shared.search.abandon(mistakes.twoSearches, here());
    throw refuse(mistakes.twoSearches);
  }
  const unfit = checkTimers();
  if (unfit) throw refuse(unfit);

  forgetSources();
  const file = here()?.file ?? "";
  const replay = options.replay ?? (process.env.HOCKET_REPLAY || undefined);
  const traceFolder = process.env.HOCKET_TRACE;
  const engine = new Engine(engineOptions(options, replay, Boolean(traceFolder)));
  const search = new Search(engine, body as (setup: unknown) => unknown, options, file);
  try {
    const result = await perform(search, Boolean(replay));
    if (result.mistake) {
      const hint = replay && result.mistake.includes("no longer fits") ? mistakes.misfit : "";
      throw refuse(result.mistake + hint, search.thrown.length > 0 ? { cause: search.thrown[0] } : {});
    }
    const { report, thrown } = result as Result;
    if (report.failure) {
      const trace = traceFolder ? `\nits trace is in ${writeTrace(search, traceFolder)}` : "";
      const cause = thrown ? { cause: search.thrown[thrown - 1] } : {};
      throw refuse(tell(report, report.failure, file) + trace, { report, ...cause });
    }
    if (report.schedules === 0) throw refuse(report.message, { report });
    if (options.exhaustive && !replay && report.verdict === "inconclusive") {
      throw refuse(`${report.message}\nthe option \`exhaustive\` asks for them all`, { report });
    }
    return report;
  } finally {
    engine.close();
    shared.search = undefined;
  }
}

function engineOptions(options: Options, replay: string | undefined, keepTrace: boolean): object {
  const {
    seed = 1,
    schedules = options.exhaustive ? 0 : 1000,
    budget = 10_000,
    preemptions,
    maxTurns,
    earlyTimers,
  } = options;
  return { seed, schedules, preemptions, maxTurns, earlyTimers, replay, keepTrace, budget: budget < 1e12 ? budget : 0 };
}

async function perform(search: Search, showPrints: boolean): Promise<Result | { mistake: string }> {
  const restore = replaceGlobals(showPrints);
  const unwatch = watch(search);
  shared.search = search;
  try {
    return await pump(search.steps());
  } finally {
    search.run?.close();
    search.run = shared.exclusive = undefined;
    unwatch();
    restore();
  }
}

function tell(report: api.Report, failure: api.Failure, ownFile: string): string {
  const steps = failure.story.map(({ text, file = ownFile, line }, index) => {
    const step = `${String(index + 1).padStart(3)}. ${text.split("\n", 1)[0]}\n`;
    return line ? `${step}${clip(`       ${file}:${line}  ${sourceLine({ file, line }).trim()}`, 110)}\n` : step;
  });
  const story = steps.length > 0 ? `${steps.join("")}\n` : "";
  return `${report.message}\n\n${story}${failure.message}\n\nto see it again, run this test with HOCKET_REPLAY=${failure.replay}`;
}

/** The name depends on the trace, so that two tests of one file never overwrite each other's. */
function writeTrace(search: Search, folder: string): string {
  const [file = "", ...others] = search.files;
  const source = (file: string) => linesOf(file).join("\n");
  const imports = Object.fromEntries(others.map((file) => [file, source(file)]));
  const trace = search.engine
    .read("trace")
    .replace(/^.*/, (header) =>
      JSON.stringify({ ...JSON.parse(header), file: basename(file), source: source(file), imports }),
    );
  const digest = createHash("sha256").update(trace).digest("hex").slice(0, 8);
  const path = join(folder, `${basename(file)}-${digest}.trace`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(path, trace);
  return path;
}
