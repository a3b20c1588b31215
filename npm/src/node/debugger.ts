// What only V8's debugger can do: reach a class's private fields, and tell when a line runs again. Both use
// the condition of a breakpoint, which is evaluated in the scope of that code. It is false, so nothing pauses.

import type { Session } from "node:inspector";
import type { Class, PrivateFields } from "../../../internal/sharedjs/instances.ts";
import { withoutLiterals } from "../../../internal/sharedjs/source.ts";
import { mainGlobal, outside } from "../run/context.ts";
import type { Site } from "../text/places.ts";

/** Conditions reach this module through a global, which under Jest has to be in two realms. */
const name = "hocket.debugger";
const mailbox = `globalThis[Symbol.for("${name}")]`;
const mail: { subject?: unknown; fields?: PrivateFields | undefined; listeners: (() => void)[] } = { listeners: [] };

let session: Session | undefined;

/** A session in the same thread answers at once. */
function post<Reply>(method: string, parameters: object = {}): Reply {
  let answer: { error: Error | null; reply: unknown } | undefined;
  outside(() => {
    connect().post(method, parameters, (error, reply) => {
      answer = { error, reply };
    });
  });
  if (answer?.error) throw answer.error;
  return answer?.reply as Reply;
}

/** Only the searches that need the debugger load it. */
function connect(): Session {
  if (session) return session;
  const inspector: typeof import("node:inspector") = require("node:inspector");
  session = new inspector.Session();
  session.connect();
  session.on("Debugger.paused", () => inspector.url() ?? post("Debugger.resume")); // at a `debugger` statement
  for (const realm of [globalThis, mainGlobal]) {
    Object.defineProperty(realm, Symbol.for(name), { value: mail, configurable: true });
  }
  post("Debugger.enable");
  return session;
}

/** Removes every breakpoint, when a search ends. */
export function closeDebugger(): void {
  session?.disconnect();
  session = undefined;
  mail.listeners = [];
}

/** Calls the listener whenever the call at a site is about to be made. */
export function onReaching(site: Site & { getScriptHash?(): string }, listener: () => void): void {
  post("Debugger.setBreakpointByUrl", {
    scriptHash: site.getScriptHash?.(),
    lineNumber: (site.getLineNumber() ?? 1) - 1,
    columnNumber: (site.getColumnNumber() ?? 1) - 1,
    condition: `${mailbox}.listeners[${mail.listeners.push(listener) - 1}](), false`,
  });
}

const sourceOf = (code: unknown) => Function.prototype.toString.call(code);

/** The private names of a class, but for its methods, its accessors and what is static. */
function fieldNames(made: Class): string[] {
  const source = sourceOf(made);
  if (!source.includes("#") || !source.startsWith("class")) return [];
  const declarations = withoutLiterals(source).matchAll(
    /(\bstatic\s+)?(?<![.\w$])(#[\w$\u00aa-\uffff]+)\s*(\(|in\b)?/g,
  );
  return [...declarations].filter(([, isStatic, , more]) => !isStatic && !more).map((found) => found[2] as string);
}

/** Runs the start of some code of a class. A method that begins with a private field has no effect, as that throws. */
function enter(made: Class, condition: string): void {
  const methods = Object.values(Object.getOwnPropertyDescriptors(made.prototype))
    .map((property) => property.get ?? property.value)
    .filter((method) => typeof method === "function" && method !== made);
  const method = methods.find((method) => /^[^{*]*\{[^(;]*this\.#/.test(sourceOf(method)));
  mail.subject = method ?? made;
  const { result } = post<{ result: { objectId: string } }>("Runtime.evaluate", { expression: `${mailbox}.subject` });
  const breakpoint = post<object>("Debugger.setBreakpointOnFunctionCall", { objectId: result.objectId, condition });
  try {
    if (method) outside(() => Promise.resolve(method.call(undefined)).catch(() => {}));
    else new made();
  } catch {
    // The condition has run by now.
  }
  post("Debugger.removeBreakpoint", breakpoint);
  post("Runtime.releaseObject", { objectId: result.objectId });
}

const found = new WeakMap<Class, PrivateFields | undefined>();

export function privateFields(made: Class): PrivateFields | undefined {
  if (found.has(made)) return found.get(made);
  const names = fieldNames(made);
  mail.fields = undefined;
  if (names.length > 0) {
    const read = `(instance) => ({ ${names.map((key) => `"${key}": instance.${key}`)} })`;
    const write = `(instance, values) => { ${names.map((key) => `instance.${key} = values["${key}"]`)} }`;
    enter(made, `${mailbox}.fields = { read: ${read}, write: ${write} }, false`);
    if (!mail.fields)
      throw new TypeError(`remote cannot reach the private fields of ${made.name}; send a plain object`);
  }
  found.set(made, mail.fields);
  return mail.fields;
}
