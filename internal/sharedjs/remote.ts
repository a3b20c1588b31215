// The caller's side of remote(): what is copied, and which properties are calls.

type Method = (...args: unknown[]) => unknown;
export type Send = (name: string, method: Method, self: unknown, args: unknown[]) => Promise<unknown>;

/** Names the built-in class of a value, or gives "". Under Jest, Node's own modules have other built-ins. */
function builtInClass(value: object): string {
  const prototype = Object.getPrototypeOf(value);
  if (prototype === Object.prototype || prototype === null) return "Object";
  if (prototype === Array.prototype) return "Array";
  const made = Object.getOwnPropertyDescriptor(prototype, "constructor")?.value;
  const known = typeof made === "function" && /^(Object|Array|Map|Set|Date|ArrayBuffer)$/.test(made.name);
  return known && String(made).includes("[native code]") ? made.name : "";
}

/** Copies plain data, as a network would. Functions, errors and instances of classes stay as they are. */
export function copy(value: unknown, seen = new Map<object, unknown>()): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (seen.has(value)) return seen.get(value);
  const note = <T>(made: T): T => {
    seen.set(value, made);
    return made;
  };
  const kind = builtInClass(value);
  if (kind === "Object" || kind === "Array") {
    const prototype = Object.getPrototypeOf(value);
    const made = note(Array.isArray(value) ? value.slice() : Object.setPrototypeOf({ ...value }, prototype));
    for (const key of Object.keys(made)) if (typeof made[key] === "object") made[key] = copy(made[key], seen);
    return made;
  }
  if (kind === "Map") {
    const made = note(new Map());
    for (const [key, item] of value as Map<unknown, unknown>) made.set(copy(key, seen), copy(item, seen));
    return made;
  }
  if (kind === "Set") {
    const made = note(new Set());
    for (const item of value as Set<unknown>) made.add(copy(item, seen));
    return made;
  }
  if (kind === "Date") return note(new Date(value as Date));
  if (kind === "ArrayBuffer") return note((value as ArrayBuffer).slice(0));
  // A Buffer's own slice would share its bytes.
  return ArrayBuffer.isView(value) && "slice" in value ? note(Uint8Array.prototype.slice.call(value)) : value;
}

/** Says whether a property holds more methods, as db.users does in db.users.find(). */
function hasMethods(value: object, depth = 0): boolean {
  if (Object.prototype.toString.call(value) !== "[object Object]") return false;
  if (builtInClass(value) !== "Object") return true;
  return Object.values(value).some(
    (part) => typeof part === "function" || (depth < 3 && Object(part) === part && hasMethods(part, depth + 1)),
  );
}

export function remote(service: object, name: string, send: Send, self?: object): object {
  const call = (...args: unknown[]) => send(name, service as Method, self, copy(args) as unknown[]);
  if (self && typeof service === "function") return call;
  const made = new Map<string, [original: unknown, distant: object]>();
  // The target is a stand-in, since a proxy may not change the properties of a frozen object.
  return new Proxy(typeof service === "function" ? call : {}, {
    get(target, key) {
      if (key in Object.getPrototypeOf(target) && !Object.hasOwn(service, key) && (key in {} || target === call)) {
        return Reflect.get(target, key);
      }
      const part: unknown = Reflect.get(service, key);
      if (typeof key === "symbol" || Object(part) !== part) return part;
      if (made.get(key)?.[0] !== part) {
        if (typeof part !== "function" && !hasMethods(part as object)) return part;
        made.set(key, [part, remote(part as object, `${name}.${key}`, send, service)]);
      }
      return made.get(key)?.[1];
    },
    set: (_, key, value) => Reflect.set(service, key, value),
    has: (_, key) => key in service,
    ownKeys: () => Object.keys(service),
    getOwnPropertyDescriptor: (_, key) =>
      Object.hasOwn(service, key) ? { configurable: true, enumerable: true, writable: true } : undefined,
  });
}
