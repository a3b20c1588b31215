import { checkBegins, checkFailed, excuseCheck, inspect } from "host";
import { deepEqual, looselyEqual } from "../equal";
import { checkFunction, hide } from "../errors";

type Message = string | Error | undefined;

interface Facts {
  message?: string;
  actual?: unknown;
  expected?: unknown;
  operator?: string;
}

const show = (value: unknown): string => inspect(value, { depth: 6, breakLength: Number.POSITIVE_INFINITY });

class AssertionError extends Error {
  constructor({ message, actual, expected, operator }: Facts) {
    super(message ?? `${show(actual)} ${operator} ${show(expected)}`);
    hide(this, { name: "AssertionError" });
    Object.assign(this, { generatedMessage: !message, code: "ERR_ASSERTION", actual, expected, operator });
  }
}

/** Throws the caller's message, or else the one among the facts. */
function failWith(message: Message, facts: Facts): never {
  if (message instanceof Error) throw message;
  const error = new AssertionError({ ...facts, message: message ?? facts.message });
  checkFailed(error);
  throw Object.assign(error, { generatedMessage: message === undefined });
}

function comparison(operator: string, wanted: string, holds: (actual: unknown, expected: unknown) => boolean) {
  return (...given: [actual: unknown, expected: unknown, message?: Message]): void => {
    if (given.length < 2) throw new TypeError('The "actual" and "expected" arguments must be specified');
    checkBegins();
    const [actual, expected, message] = given;
    if (holds(actual, expected)) return;
    failWith(message, { actual, expected, operator, message: `Expected ${show(actual)} ${wanted} ${show(expected)}` });
  };
}

function matches(text: unknown, pattern: unknown): boolean | undefined {
  if (!(pattern instanceof RegExp)) throw new TypeError('The "regexp" argument must be an instance of RegExp');
  return typeof text === "string" ? pattern.test(text) : undefined;
}

/** Says whether an error is of the class, matches the pattern, passes the function or has the properties. */
function fits(error: unknown, expected: unknown): boolean {
  if (expected instanceof RegExp) return expected.test(String(error));
  if (typeof expected === "function") {
    if (expected.prototype !== undefined && error instanceof expected) return true;
    return expected !== Error && !(expected.prototype instanceof Error) && expected.call({}, error) === true;
  }
  const keys = [...Object.keys(expected as object), ...(expected instanceof Error ? ["name", "message"] : [])];
  if (keys.length === 0) throw new TypeError('The "error" argument must be a class, a function or have properties');
  return keys.every((key) => {
    const [has, wanted] = [Object(error)[key], Object(expected)[key]];
    if (wanted instanceof RegExp && typeof has === "string") return wanted.test(has);
    return key in Object(error) && deepEqual(has, wanted, true);
  });
}

/** What a function threw or a promise rejected with, if anything. */
type Caught = [error: unknown] | undefined;

function caught(run: () => unknown): Caught {
  checkBegins();
  checkFunction("fn", run);
  try {
    run();
  } catch (error) {
    excuseCheck(error);
    return [error];
  }
}

async function rejection(source: unknown): Promise<Caught> {
  checkBegins();
  const promise = typeof source === "function" ? source() : source;
  if (typeof promise?.then !== "function") throw new TypeError(`Expected a promise, not ${show(promise)}`);
  try {
    await promise;
  } catch (error) {
    excuseCheck(error);
    return [error];
  }
}

function expectError(operator: string, what: string, got: Caught, expected: unknown, message: Message): void {
  if (typeof expected === "string") [expected, message] = [undefined, expected];
  if (!got)
    failWith(undefined, { expected, operator, message: `Missing expected ${what}${message ? `: ${message}` : "."}` });
  const [actual] = got;
  if (expected === undefined || expected === null || fits(actual, expected)) return;
  failWith(message, { actual, expected, operator, message: `Expected ${show(actual)} to match ${show(expected)}` });
}

function expectNone(operator: string, what: string, got: Caught, expected: unknown, message: Message): void {
  if (!got) return;
  if (typeof expected === "string") [expected, message] = [undefined, expected];
  const [actual] = got;
  if (expected && !fits(actual, expected)) throw actual;
  const text = `Got unwanted ${what}${message ? `: ${message}` : "."}\nActual message: "${Object(actual).message}"`;
  failWith(undefined, { actual, expected, operator, message: text });
}

function ok(actual: unknown, message?: Message): void {
  checkBegins();
  if (actual) return;
  failWith(message, { actual, expected: true, operator: "==", message: `Expected ${show(actual)} to be truthy` });
}

const checks = {
  AssertionError,
  ok,
  fail: (message?: Message): never => failWith(message, { operator: "fail", message: "Failed" }),
  equal: comparison("==", "to equal", looselyEqual),
  notEqual: comparison("!=", "not to equal", (a, b) => !looselyEqual(a, b)),
  strictEqual: comparison("strictEqual", "to be", Object.is),
  notStrictEqual: comparison("notStrictEqual", "not to be", (a, b) => !Object.is(a, b)),
  deepEqual: comparison("deepEqual", "to loosely deep-equal", (a, b) => deepEqual(a, b, false)),
  notDeepEqual: comparison("notDeepEqual", "not to loosely deep-equal", (a, b) => !deepEqual(a, b, false)),
  deepStrictEqual: comparison("deepStrictEqual", "to deep-equal", (a, b) => deepEqual(a, b, true)),
  notDeepStrictEqual: comparison("notDeepStrictEqual", "not to deep-equal", (a, b) => !deepEqual(a, b, true)),
  match: comparison("match", "to match", (a, b) => matches(a, b) === true),
  doesNotMatch: comparison("doesNotMatch", "not to match", (a, b) => matches(a, b) === false),
  throws: (run: () => unknown, expected?: unknown, message?: Message): void =>
    expectError("throws", "exception", caught(run), expected, message),
  doesNotThrow: (run: () => unknown, expected?: unknown, message?: Message): void =>
    expectNone("doesNotThrow", "exception", caught(run), expected, message),
  rejects: async (source: unknown, expected?: unknown, message?: Message): Promise<void> =>
    expectError("rejects", "rejection", await rejection(source), expected, message),
  doesNotReject: async (source: unknown, expected?: unknown, message?: Message): Promise<void> =>
    expectNone("doesNotReject", "rejection", await rejection(source), expected, message),
  ifError(actual: unknown): void {
    checkBegins();
    if (actual === undefined || actual === null) return;
    const message = `ifError got unwanted exception: ${actual instanceof Error ? actual.message : show(actual)}`;
    failWith(undefined, { actual, expected: null, operator: "ifError", message });
  },
};

const strict = Object.assign(ok.bind(undefined), checks, {
  equal: checks.strictEqual,
  notEqual: checks.notStrictEqual,
  deepEqual: checks.deepStrictEqual,
  notDeepEqual: checks.notDeepStrictEqual,
});

export default Object.assign(ok, checks, { strict: Object.assign(strict, { strict }) });
