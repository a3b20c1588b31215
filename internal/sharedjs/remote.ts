// The caller's side of remote(): which properties are calls, and how plain data crosses. What has methods
// crosses by the rules of handouts.ts, which goja loads only for the programs that need them.

export type Method = (...args: unknown[]) => unknown;

/** The copy of each object so far, so that cycles end and shared parts stay shared. */
export type Seen = Map<object, unknown>;

/** Gives what the other side gets for a function, or for an object that is more than plain data. */
export type Cross = (value: object, seen: Seen) => unknown;

/**
 * Makes a remote call. `work` runs when it arrives, and the reply is what `pack` makes of its awaited result.
 * `args` are for the story.
 */
export type Send = (
  name: string,
  work: () => unknown,
  args: unknown[],
  pack: (result: unknown) => unknown,
) => Promise<unknown>;

/** How what has methods crosses to one service and back, in a call of that name. */
export interface Handouts {
  toService(value: object, name: string, seen: Seen): unknown;
  toCaller(value: object, name: string, seen: Seen): unknown;
}

/** The way to one service. */
export interface Link {
  readonly service: object;
  readonly send: Send;
  handouts(): Handouts;
}

/** What stands for something at a distance gives its link, and the thing itself, under this key. */
export const origin = Symbol.for("hocket.origin");
export type Distant = { [origin]?: { link: Link; original?: object } };

/** Names the built-in class of a value, or gives "". Under Jest, Node's own modules have other built-ins. */
export function builtInClass(value: object): string {
  const prototype = Object.getPrototypeOf(value);
  if (prototype === Object.prototype || prototype === null) return "Object";
  if (prototype === Array.prototype) return "Array";
  const made = Object.getOwnPropertyDescriptor(prototype, "constructor")?.value;
  const known = typeof made === "function" && /^(Object|Array|Map|Set|Date|ArrayBuffer)$/.test(made.name);
  return known && String(made).includes("[native code]") ? made.name : "";
}

/** Copies plain data, as a network would, and leaves the rest to `cross`. */
export function copy(value: unknown, cross: Cross, seen: Seen = new Map()): unknown {
  if (typeof value === "function") return cross(value, seen);
  if (typeof value !== "object" || value === null) return value;
  if (seen.has(value)) return seen.get(value);
  const kind = (value as Distant)[origin] ? "" : builtInClass(value);
  if (kind === "Object") {
    const made: Record<string, unknown> = Object.setPrototypeOf({ ...value }, Object.getPrototypeOf(value));
    const keys = Object.keys(made);
    for (const key of keys) if (typeof made[key] === "function") return cross(value, seen);
    seen.set(value, made);
    for (const key of keys) if (typeof made[key] === "object") made[key] = copy(made[key], cross, seen);
    return made;
  }
  return copyBuiltIn(value, kind, cross, seen) ?? cross(value, seen);
}

/** Copies a collection, a date or bytes, and gives undefined for any other kind. */
export function copyBuiltIn(value: object, kind: string, cross: Cross, seen: Seen): object | undefined {
  const note = <T>(made: T): T => {
    seen.set(value, made);
    return made;
  };
  if (kind === "Array") {
    const made = note(([] as unknown[]).concat(value));
    for (const key of Object.keys(value) as never[]) made[key] = copy(value[key], cross, seen);
    return made;
  }
  if (kind === "Map") {
    const made = note(new Map());
    for (const [key, item] of value as typeof made) made.set(copy(key, cross, seen), copy(item, cross, seen));
    return made;
  }
  if (kind === "Set") {
    const made = note(new Set());
    for (const item of value as typeof made) made.add(copy(item, cross, seen));
    return made;
  }
  if (kind === "Date") return note(new Date(value as Date));
  if (kind === "ArrayBuffer") return note((value as ArrayBuffer).slice(0));
  // A Buffer's own slice would share its bytes.
  return ArrayBuffer.isView(value) && "slice" in value ? note(Uint8Array.prototype.slice.call(value)) : undefined;
}

export const toService = (link: Link, name: string, value: unknown): unknown =>
  copy(value, (part, seen) => link.handouts().toService(part, name, seen));

export const toCaller = (link: Link, name: string, value: unknown): unknown =>
  copy(value, (part, seen) => link.handouts().toCaller(part, name, seen));

/** Makes a remote call of a method. */
export function call(link: Link, name: string, method: Method, self: unknown, args: unknown[]): Promise<unknown> {
  let seen: Seen | undefined;
  const cross: Cross = (part, seen) => link.handouts().toService(part, name, seen);
  const sent = args.map((value) => {
    if (Object(value) !== value) return value;
    seen ??= new Map();
    return copy(value, cross, seen);
  });
  return link.send(name, method.bind(self, ...sent), sent, (result) => toCaller(link, name, result));
}

/** Says whether a property holds more methods, as db.users does in db.users.find(). */
export function hasMethods(value: object, depth = 0): boolean {
  "use unordered";
  if (Object.prototype.toString.call(value) !== "[object Object]") return false;
  if (builtInClass(value) !== "Object") return true;
  return Object.values(value).some(
    (part) => typeof part === "function" || (depth < 3 && Object(part) === part && hasMethods(part, depth + 1)),
  );
}

function atADistance(link: Link, service: object, name: string, self?: object): object {
  const invoke = (...args: unknown[]) => call(link, name, service as Method, self, args);
  if (self && typeof service === "function") return invoke;
  const made = new Map<string, [original: unknown, distant: object]>();
  function distant(key: string, part: object): object | undefined {
    "use memo"; // tells reduction that it does not matter who asks first
    if (made.get(key)?.[0] !== part) made.set(key, [part, atADistance(link, part, `${name}.${key}`, service)]);
    return made.get(key)?.[1];
  }
  // The target is a stand-in, since a proxy may not change the properties of a frozen object.
  return new Proxy(typeof service === "function" ? invoke : {}, {
    get(target, key) {
      if (key === origin) return { link };
      if (key in Object.getPrototypeOf(target) && !Object.hasOwn(service, key) && (key in {} || target === invoke)) {
        return Reflect.get(target, key);
      }
      const part: unknown = Reflect.get(service, key);
      const isCalled = typeof part === "function" || (Object(part) === part && hasMethods(part as object));
      return isCalled && typeof key === "string" ? distant(key, part as object) : part;
    },
    set: (_, key, value) => Reflect.set(service, key, value),
    has: (_, key) => key in service,
    ownKeys: () => Object.keys(service),
    getOwnPropertyDescriptor: (_, key) =>
      Object.hasOwn(service, key) ? { configurable: true, enumerable: true, writable: true } : undefined,
  });
}

/** Puts a service at a distance. `handoutsFor` is called when something with methods first crosses. */
export function remote(service: object, name: string, send: Send, handoutsFor: (link: Link) => Handouts): object {
  let handouts: Handouts | undefined;
  const link: Link = {
    service,
    send,
    handouts() {
      "use memo";
      handouts ??= handoutsFor(link);
      return handouts;
    },
  };
  return atADistance(link, service, name);
}
