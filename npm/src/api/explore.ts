// explore: checks its arguments, waits for its turn, and makes a test's result of the verdict.

import { types } from "node:util";
import type * as api from "../../hocket.d.ts";
import { Engine, type EngineOptions } from "../engine/engine.ts";
import { checkTimers } from "../node/timers.ts";
import { processWide } from "../run/context.ts";
import { currentRun } from "../run/scope.ts";
import { active, Session } from "../run/session.ts";
import { tell, writeTrace } from "../search/report.ts";
import { watchTest } from "../search/runners.ts";
import { type Result, type Subject, search } from "../search/search.ts";
import * as mistakes from "../text/mistakes.ts";
import { forgetSources, here, type Place, placed } from "../text/places.ts";
import { callable, check, checkOptions, flag, millis, text, timeSpan, whole } from "./options.ts";

type Options = api.ExploreOptions<unknown>;
type Refuse = (message: string, more?: { report?: api.Report; cause?: unknown }) => api.ExploreError;

/** A call of explore. */
interface Request extends Omit<Subject, "showPrints"> {
  readonly options: Options;
  readonly place: Place | undefined;
  readonly refuse: Refuse;
}

const isMoment = (value: unknown) => (typeof value === "number" || types.isDate(value)) && Number.isFinite(+value);
const rules = {
  schedules: whole(1),
  budget: timeSpan,
  preemptions: whole(0),
  seed: whole(0, Number.MAX_SAFE_INTEGER),
  seeds: whole(1, 100_000),
  replay: text,
  exhaustive: flag,
  setup: callable,
  epoch: ["a Date, or milliseconds since 1970", isMoment],
  ioTimeout: timeSpan,
  maxTurns: whole(1),
  earlyTimers: flag,
  services: ["an array of addresses", Array.isArray],
  within: millis,
  fails: whole(0),
  signal: ["an AbortSignal", (value: unknown) => "aborted" in Object(value)],
} as const;

/** Searches share the process's clock, so those of concurrent tests go one after another. */
const queue = processWide<{ last: Promise<unknown> }>("queue");

export async function explore(body: (setup: never) => unknown, options: Options = {}): Promise<api.Report> {
  check("explore", "body", body, callable);
  checkOptions("explore", options, rules);
  if (types.isGeneratorFunction(body)) {
    throw new TypeError("explore: generators need the command line; pass an async function");
  }
  checkServices(options);
  const refuse = refusals();
  const outer = currentRun();
  if (outer) {
    outer.session.abandon(mistakes.nestedSearch, here());
    throw refuse(mistakes.nestedSearch);
  }
  const testIsOver = watchTest();
  const checkWanted = () => {
    options.signal?.throwIfAborted();
    if (testIsOver()) throw refuse(mistakes.testIsOver);
  };
  if (!active.session) forgetSources();
  const request = { body: body as Subject["body"], options, place: here(), refuse, checkWanted };
  const result = Promise.resolve(queue.last).then(() => replayOrSearch(request));
  queue.last = result.catch(() => {});
  return result;
}

function checkServices({ services, within, fails }: Options): void {
  if (!services && (within ?? fails) !== undefined) {
    throw new TypeError("explore: within and fails need the option services; for a mock, give them to its remote()");
  }
  for (const entry of services ?? []) {
    if (typeof entry === "object" && entry)
      checkOptions("explore: services", entry, { url: ["", () => true], within: millis, fails: whole(0) });
  }
}

/** Gives the function that makes the errors of a search, with the stack of explore's caller. */
function refusals(): Refuse {
  const caller = { stack: "" };
  Error.captureStackTrace(caller, explore);
  return (message, more = {}) => {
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
}

/** HOCKET_REPLAY reaches every test, so a test that its schedule does not fail is searched as usual. */
async function replayOrSearch(request: Request): Promise<api.Report> {
  const token = process.env.HOCKET_REPLAY;
  if (request.options.replay || !token) return perform(request, request.options.replay);
  await perform(request, token).catch((error) => {
    if (!isMisfit(error)) throw error;
  });
  console.warn(placed(request.place, mistakes.replayPasses));
  return perform(request, undefined);
}

const isMisfit = (error: api.ExploreError) =>
  error?.name === "ExploreError" && !error.report && error.message.includes("no longer fits");

async function perform(request: Request, replay: string | undefined): Promise<api.Report> {
  const { options, refuse } = request;
  const unfit = checkTimers();
  if (unfit) throw refuse(unfit);
  const engine = new Engine(engineOptions(options, replay), request.place?.file ?? "");
  const session = new Session(engine, options);
  active.session = session;
  try {
    const result = await search(session, { ...request, showPrints: Boolean(replay) });
    if (!result.mistake) return judge(request, session, result as Result, Boolean(replay));
    const mayBeDate = options.services && options.epoch === undefined && result.mistake.includes("another way");
    throw refuse(
      mayBeDate ? `${result.mistake}\n${mistakes.realDate}` : result.mistake,
      session.thrown.length > 0 ? { cause: session.thrown[0] } : {},
    );
  } finally {
    engine.close();
    active.session = undefined;
  }
}

function engineOptions(options: Options, replay: string | undefined): EngineOptions {
  const { seed = 1, seeds, schedules, budget, preemptions, exhaustive, maxTurns, earlyTimers, epoch } = options;
  const keepTrace = Boolean(process.env.HOCKET_TRACE);
  const services = options.services !== undefined;
  return {
    services,
    seed,
    seeds,
    schedules,
    budget,
    preemptions,
    exhaustive,
    maxTurns,
    earlyTimers,
    epoch,
    replay,
    keepTrace,
    tracePass: keepTrace && Boolean(process.env.HOCKET_TRACE_ALL),
  };
}

/** Gives the report if the test is green, and otherwise throws. */
function judge({ options, place, refuse }: Request, session: Session, result: Result, replayed: boolean): api.Report {
  const { report, thrown } = result;
  const folder = process.env.HOCKET_TRACE;
  if (report.failure) {
    const trace = folder ? `\nits trace is in ${writeTrace(session.engine, folder)}` : "";
    const cause = thrown ? { cause: session.thrown[thrown - 1] } : {};
    if (report.failure.kind === "deadlock" && session.hint) report.failure.message += `\n${session.hint}`;
    throw refuse(tell(report, report.failure, place?.file ?? "") + trace, { report, ...cause });
  }
  if (session.doubt) throw refuse(session.doubt);
  if (folder && process.env.HOCKET_TRACE_ALL) {
    report.message += `\nthe trace of one schedule is in ${writeTrace(session.engine, folder)}`;
  }
  report.message = [report.message, ...session.caveats.values()].join("\n");
  if (session.caveats.size > 0 && report.verdict === "pass") report.verdict = "bounded";
  if (report.schedules === 0) throw refuse(report.message, { report });
  if (replayed || report.verdict !== "inconclusive") return report;
  if (options.exhaustive) throw refuse(`${report.message}\nthe option \`exhaustive\` asks for them all`, { report });
  if (options.schedules === undefined && options.budget === undefined) {
    throw refuse(`${report.message}\n${mistakes.inconclusive}`, { report });
  }
  console.warn(placed(place, `explore() tried only a sample: ${report.message.split("\n", 1)[0]}`));
  return report;
}
