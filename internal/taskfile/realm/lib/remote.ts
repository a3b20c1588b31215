// The caller's side of remote(): what is copied, and which properties are calls.

type Method = (...args: unknown[]) => unknown;
type Send = (name: string, method: Method, self: unknown, args: unknown[]) => Promise<unknown>;

/** Copies plain data, as a network would. Functions, errors and instances of classes stay as they are. */
export function copy(value: unknown, seen = new Map<object, unknown>()): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (seen.has(value)) return seen.get(value);
  const note = <T>(made: T): T => {
    seen.set(value, made);
    return made;
  };
  const prototype = Object.getPrototypeOf(value);
  if (prototype === Object.prototype || prototype === null || prototype === Array.prototype) {
    const made = note(Array.isArray(value) ? value.slice() : Object.setPrototypeOf({ ...value }, prototype));
    for (const key of Object.keys(made)) if (typeof made[key] === "object") made[key] = copy(made[key], seen);
    return made;
  }
  if (prototype === Map.prototype) {
    const made = note(new Map());
    for (const [key, item] of value as Map<unknown, unknown>) made.set(copy(key, seen), copy(item, seen));
    return made;
  }
  if (prototype === Set.prototype) {
    const made = note(new Set());
    for (const item of value as Set<unknown>) made.add(copy(item, seen));
    return made;
  }
  if (prototype === Date.prototype) return note(new Date(value as Date));
  const isBytes = prototype === ArrayBuffer.prototype || (ArrayBuffer.isView(value) && "slice" in value);
  return isBytes ? note((value as Uint8Array).slice()) : value;
}

/** Says whether a property holds more methods, as db.users does in db.users.find(). */
function hasMethods(value: object, depth = 0): boolean {
  if (Object.prototype.toString.call(value) !== "[object Object]") return false;
  if (![Object.prototype, null].includes(Object.getPrototypeOf(value))) return true;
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
