// What an object with methods stands for. A real driver's classes say nothing about that, and a mock's
// neither, so this goes by what a reader would: the names of methods, and what their code mentions.

import { sourceOf, tagOf } from "./instances";
import { builtInClass, type Method } from "./remote";
import { withoutLiterals } from "./source";

type Methods = Map<string, Method>;

const lastPart = (call: string) => call.slice(call.lastIndexOf(".") + 1);

/** Says whether what a call gives, or gives its callback, is a connection. */
export const opens = (call: string): boolean =>
  /^(connect|acquire|borrow|begin|tx|session|createQueryRunner|withClient)$|(connection|transaction)$/i.test(
    lastPart(call),
  );

/** Says whether a call takes a listener, which the service keeps. */
export const listens = (call: string): boolean =>
  /^(on|once|on[A-Z]\w*|p?[sS]ubscribe\w*|add\w*(Listener|Observer)|listen|watch|observe|consume|register)$/.test(
    lastPart(call),
  );

/** Says whether a method of an entity is one with which an active record reaches its table. */
const persists = (name: string): boolean => /^(save|persist|store|reload|refresh|destroy|flush)$/.test(name);

export const isAsync = (method: Method): boolean =>
  tagOf(method) === "AsyncFunction" ||
  /^async\b|^[^{]*(=>|\{\s*return)\s*((new\s+)?Promise\b|__awaiter\(|__async\()/.test(sourceOf(method));

/**
 * Says whether an object is a handle, such as a connection, a transaction, a cursor or an emitter. It stays
 * where it is. Any other is an entity, and is copied.
 */
export function isHandle(value: object, methods: Methods, dataKeys: () => string[]): boolean {
  if (Symbol.asyncIterator in value) return true;
  if (methods.size === 0) return false;
  const has = (name: string) => methods.has(name);
  if (["query", "rollback", "then", "emit", "unsubscribe", "unref"].some(has)) return true;
  if ((has("release") || has("execute")) && [...methods.values()].some(isAsync)) return true;
  if (tagOf(value) !== "Object") return false;
  const keys = dataKeys();
  if (keys.length === 0 || builtInClass(value) !== "Object") return keys.length === 0;
  // What a closure or a getter reads of the original, no copy would show.
  const closures = [...methods.values()].filter((method) => !usesThis(method)).map(sourceOf);
  const hasGetter = Object.values(Object.getOwnPropertyDescriptors(value)).some((property) => property.get);
  return closures.some((source) => hasGetter || keys.some((key) => source.includes(`.${key}`)));
}

export const usesThis = (method: unknown): boolean => /\bthis\b/.test(sourceOf(method));

/** Says whether a field of an entity is its way back to where it is stored, and so no part of its data. */
export function leadsToStore(field: string, methods: Methods): boolean {
  if (/^[#_]*(db|database|store|storage|repo|repository|manager|server|backend|service)$/.test(field)) return true;
  const writes = /^(\.(set|put|save|write|update)\(|\[.*\][\w.]*\s*=[^=])/;
  return [...methods].some(([name, method]) => {
    const uses = persists(name) ? sourceOf(method).split(`this.${field}`).slice(1) : [];
    return uses.some((rest) => writes.test(rest));
  });
}

/** Says whether a method of an entity changes it or calls its other methods, as a rule of the business does. */
export const worksOnItself = (name: string, method: Method): boolean =>
  !persists(name) &&
  /\bthis\.[#\w$.]+\s*(\+\+|--|[-+*/|&?]*=[^=]|\.(push|add|set|delete|splice|pop|shift)\()|\bthis\.[#\w$]+\(/.test(
    sourceOf(method),
  );

/** Says whether a method hands over its whole object, as in `rows.set(id, this)`. */
export const givesItself = (method: Method): boolean =>
  /(?<!return |resolve\(|assign\()\bthis\b(?!\s*[.[])/.test(sourceOf(method));

const keywords =
  "async await break case catch const continue default delete do else false finally for function if in instanceof " +
  "let new null of return super switch this throw true try typeof undefined var void while";

/** Says whether a method uses nothing but its object's data, its own variables, and classes such as Math. */
export function isSelfContained(method: Method, methods: Methods): boolean {
  const code = withoutLiterals(sourceOf(method));
  const fields = [...code.matchAll(/\bthis\.([#\w$]+)/g)].map((match) => match[1] as string);
  if (fields.some((field) => leadsToStore(field, methods) || methods.has(field))) return false;
  const declared = code.match(/^[^)]*\)|\b(const|let|var)\s+[^=;]+|(\([^()]*\)|[\w$]+)\s*=>/g)?.join(" ");
  const known = new Set(`${keywords} ${declared}`.split(/[^\w$]+/));
  const used = code.replace(/\.\s*#?[\w$]+|[{,]\s*[\w$]+\s*:/g, " ").match(/\b[a-z_][\w$]*/g) ?? [];
  return used.every((name) => known.has(name));
}
