// How what has methods crosses between a caller and a service, so that none of it is a way round remote().
// A handle stays with the service, and its methods are calls. An entity is copied. A callback stays with the caller.

import { copyInstance, Fields, type FindPrivateFields, isClass, methodsOf, tagOf } from "./instances";
import {
  givesItself,
  isAsync,
  isHandle,
  isSelfContained,
  leadsToStore,
  listens,
  opens,
  usesThis,
  worksOnItself,
} from "./kinds";
import {
  builtInClass,
  type Cross,
  call,
  type Distant,
  type Handouts,
  hasMethods,
  type Link,
  type Method,
  origin,
  type Seen,
  toCaller,
  toService,
} from "./remote";

/** What only goja or Node can do. */
export interface Driver {
  privateFields: FindPrivateFields;
  /** Says whether the user's code awaits the call that it is making, of a method of that name. See source.ts. */
  isAwaited(method: string): boolean;
  /**
   * Notes whose code is running, and gives a function that runs a callback as that code's. While the promise
   * of a callback is pending, a call of that name which is being served waits for its caller.
   */
  caller(name: string): (callback: () => unknown) => unknown;
  /**
   * Gives a function that later runs code as part of the call that is being served, if that has done real I/O.
   * So the idle timer that a real `release()` sets stays out of the schedule.
   */
  service?(): (work: () => unknown) => unknown;
  /** Counts the remote calls so far. */
  calls(): number;
  /** Is false in the replay of a token of version 1 or 2, under whose rules only plain objects are copied. */
  handsOut(): boolean;
}

const isPromise = (value: unknown): value is Promise<unknown> => tagOf(value as object) === "Promise";

/** Objects of other kinds, such as errors, promises and responses, hold what no copy would have. */
const canCross = (value: object) => /^(Object|Array|Map|Set|Date|AsyncGenerator)$/.test(tagOf(value));

/** The method that each stand-in on an entity replaces. */
const replaced = new WeakMap<object, Method>();

/** The stand-ins for handles. What is inside one is a driver's business, and differs from run to run. */
export const handles = new WeakSet<object>();

function copyIfPlain(value: object, seen: Seen): unknown {
  if (builtInClass(value) !== "Object") return value;
  return copyInstance(value, new Fields(value, () => undefined), copyIfPlain, seen, () => false);
}

class Crossing implements Handouts {
  private readonly link: Link;
  private readonly driver: Driver;
  private readonly handles = new WeakMap<object, object>();
  private readonly lastServed = new WeakMap<object, (work: () => unknown) => unknown>();
  /** A function crosses as the same one each time, so that a listener can be removed. */
  private readonly callbacks = new WeakMap<object, { standIn: Method; run: Method }>();
  private readonly callersOwn = new WeakMap<object, object>();

  constructor(link: Link, driver: Driver) {
    this.link = link;
    this.driver = driver;
  }

  toService(value: object, name: string, seen: Seen): unknown {
    if (!this.driver.handsOut()) return copyIfPlain(value, seen);
    const distant = (value as Distant)[origin];
    if (distant) return (distant.link === this.link && distant.original) || value;
    if (typeof value === "function") return isClass(value) ? value : this.callback(value as Method, name);
    if (!canCross(value)) return value;
    const isPlain = builtInClass(value) === "Object";
    const isListener = listens(name) && [...methodsOf(value).values()].some((method) => !isPlain || usesThis(method));
    if (isListener || (!isPlain && this.isHandle(value))) return value;
    return this.copy(value, seen, (part) => {
      const isMethod = typeof part === "function" && (!isPlain || usesThis(part) || replaced.has(part as Method));
      return isMethod ? (replaced.get(part) ?? part) : this.toService(part, name, seen);
    });
  }

  toCaller(value: object, name: string, seen: Seen): unknown {
    if (!this.driver.handsOut()) return copyIfPlain(value, seen);
    if ((value as Distant)[origin]) return value;
    if (typeof value === "function") {
      return this.callersOwn.get(value) ?? (isClass(value) ? value : this.handle(value, name));
    }
    if (!canCross(value)) return value;
    const isConnection = seen.size === 0 && opens(name) && this.methodsOf(value).size > 0;
    if (isConnection || this.isHandle(value)) return this.handle(value, name);
    const entity = this.copy(value, seen, (part) =>
      typeof part === "function"
        ? (this.callersOwn.get(part) ?? replaced.get(part) ?? part)
        : this.toCaller(part, name, seen),
    );
    this.connect(entity, this.methodsOf(value), name);
    return entity;
  }

  private fields(value: object): Fields {
    return new Fields(value, this.driver.privateFields);
  }

  /** The methods of an object as it was written. The caller's callbacks are data to it. */
  private methodsOf(value: object): Map<string, Method> {
    const methods = methodsOf(value);
    for (const [name, method] of methods) {
      if (this.callersOwn.has(method)) methods.delete(name);
      else methods.set(name, replaced.get(method) ?? method);
    }
    return methods;
  }

  private isHandle(value: object): boolean {
    const dataKeys = () => {
      const entries = this.fields(value).read().flatMap(Object.entries);
      return entries.filter(([, part]) => typeof part !== "function").map(([key]) => key);
    };
    return value === this.link.service || isHandle(value, this.methodsOf(value), dataKeys);
  }

  /** Copies an entity, but not its way back to the service. */
  private copy(value: object, seen: Seen, cross: Cross, depth: "deep" | "shallow" = "deep"): object {
    const methods = this.methodsOf(value);
    const isInstance = builtInClass(value) !== "Object";
    const made = copyInstance(value, this.fields(value), cross, seen, (part, key) => {
      if (typeof part !== "object" || part === null || methods.size === 0) return false;
      if (depth === "shallow") return true;
      return leadsToStore(String(key), methods) || (isInstance && canCross(part) && this.isHandle(part));
    });
    for (const [name, method] of methods) {
      if (Object.getPrototypeOf(made)?.[name] === method) Reflect.deleteProperty(made, name);
    }
    return made;
  }

  /** Lets the methods of an entity that reach the service be calls. */
  private connect(entity: object, methods: Map<string, Method>, from: string): void {
    const crossing = this;
    for (const key of methods.keys()) {
      const method: Method = Reflect.get(entity, key); // its constructor may have made it anew
      const name = `${handedOutBy(from)}.${key}`;
      function standIn(this: object, ...args: unknown[]): unknown {
        const reaches = isAsync(method) || (crossing.driver.isAwaited(key) && !isSelfContained(method, methods));
        if (reaches && !worksOnItself(key, method)) return crossing.callEntity(name, method, this, args);
        const calls = crossing.driver.calls();
        const result = method.apply(this, args);
        const hasCalled = crossing.driver.calls() > calls;
        return (reaches || isPromise(result)) && !hasCalled ? crossing.replyWith(name, result, args, this) : result;
      }
      replaced.set(standIn, method);
      Reflect.defineProperty(entity, key, { value: standIn, writable: true, configurable: true });
    }
  }

  /** A method that may store its whole entity works on a twin, which shares the entity's parts until it has ended. */
  private callEntity(name: string, method: Method, entity: object, args: unknown[]): Promise<unknown> {
    const sent = toService(this.link, name, args) as unknown[];
    const asWritten = (part: object) => replaced.get(part) ?? part;
    const twin = givesItself(method) ? this.copy(entity, new Map(), asWritten, "shallow") : entity;
    const fields = this.fields(twin);
    const old = fields.read();
    return this.link.send(name, method.bind(twin, ...sent), sent, (result) => {
      if (twin !== entity) {
        fields.write(entity, fields.read(), (value, key, own, group) =>
          Object.is(value, old[group]?.[key]) ? own : toCaller(this.link, name, value),
        );
        const apart = toService(this.link, name, twin) as object;
        fields.write(twin, fields.read(apart), (value, _, own) => (typeof value === "object" ? value : own));
      }
      return result === twin ? entity : toCaller(this.link, name, result);
    });
  }

  /** For a method that has run already, and whose result still has to travel. */
  private replyWith(name: string, result: unknown, args: unknown[], self?: object): Promise<unknown> {
    if (isPromise(result)) result.catch(() => {}); // the caller hears of it with the reply
    const pack = (value: unknown) => (value === self ? value : toCaller(this.link, name, value));
    return this.link.send(name, () => result, args, pack);
  }

  /** A method of a handle that is not async, and that nothing awaits, runs at once, as `release()` does. */
  private callHandle(name: string, key: string, method: Method, self: unknown, args: unknown[]): unknown {
    const iterates = Symbol.asyncIterator in Object(self) && /^(next|return|throw)$/.test(key);
    if (key === "then") {
      return call(this.link, name, () => self, undefined, []).then(args[0] as Method, args[1] as Method);
    }
    if (iterates || isAsync(method) || this.driver.isAwaited(key)) {
      const serve = (...sent: unknown[]) => {
        if (this.driver.service && Object(self) === self) this.lastServed.set(self as object, this.driver.service());
        return method.apply(self, sent);
      };
      return call(this.link, name, serve, undefined, args);
    }
    const work = method.bind(self, ...(toService(this.link, name, args) as unknown[]));
    const asService = this.lastServed.get(self as object);
    const result = asService ? asService(work) : work();
    return isPromise(result) ? this.replyWith(name, result, args) : toCaller(this.link, name, result);
  }

  private handle(original: object, from: string, name = handedOutBy(from)): object {
    const known = this.handles.get(original);
    if (known) return known;
    const blank = typeof original === "function" ? () => {} : Object.create(Object.getPrototypeOf(original));
    const target = Object.isFrozen(original) ? blank : original;
    const made = new Proxy(target, {
      apply: (_, self, args) => this.callHandle(name, "", original as Method, self, args),
      get: (_, key) => {
        if (key === origin) return { link: this.link, original };
        const part = Reflect.get(original, key);
        const own = Object.getOwnPropertyDescriptor(target, key);
        const isFixed = own?.writable === false && !own.configurable; // a proxy has to give it as it is
        if (Object(part) !== part || isFixed || part[origin] || part === Reflect.get(Function, key)) return part;
        const partName = `${name}.${typeof key === "string" ? key : key.description}`;
        if (typeof part !== "function") return hasMethods(part) ? this.handle(part, from, partName) : part;
        if (key === "constructor" || isClass(part)) return part;
        if (this.callersOwn.has(part)) return this.callersOwn.get(part);
        return (...args: unknown[]) => this.callHandle(partName, String(key), part, original, args);
      },
      set: (_, key, value) => Reflect.set(original, key, value),
    });
    this.handles.set(original, made);
    handles.add(made);
    return made;
  }

  private callback(original: Method, name: string): Method {
    const asCaller = this.driver.caller(name);
    const run = (self: unknown, args: unknown) => {
      const given = this.callbackArguments(args as unknown[], name);
      const result = asCaller(() => original.apply(self, given));
      const back = (value: unknown) => toService(this.link, "", value);
      return isPromise(result) ? result.then(back) : back(result);
    };
    const entry = this.callbacks.get(original) ?? { standIn, run };
    function standIn(this: unknown, ...args: unknown[]): unknown {
      return entry.run(this, args);
    }
    entry.run = run;
    Object.defineProperties(standIn, { name: { value: original.name }, length: { value: original.length } });
    this.callbacks.set(original, entry);
    this.callersOwn.set(entry.standIn, original);
    return entry.standIn;
  }

  /**
   * A listener's message is copied, and so is the result that follows a null error. Other data is lent as it is,
   * since a service that calls `change(row)` expects the row to change.
   */
  private callbackArguments(args: unknown[], name: string): unknown[] {
    const isLent = !listens(name) && args[0] !== null && args[0] !== undefined;
    return args.map((value) => {
      if (!isLent || typeof value !== "object" || value === null) return toCaller(this.link, name, value);
      if ((value as Distant)[origin]) return value;
      return (opens(name) && hasMethods(value)) || (canCross(value) && this.isHandle(value))
        ? this.handle(value, name)
        : value;
    });
  }
}

/** Names what a call has handed out, as in `pool.connect()`. What that hands out in turn keeps the name. */
const handedOutBy = (name: string) => `${name.split("()")[0]}()`;

export const handoutsFor = (link: Link, driver: Driver): Handouts => new Crossing(link, driver);
