import { type Callback, nextTick as queueTick, setCallback, uncaught } from "host";

type Job = (...args: unknown[]) => unknown;

function checked(name: string, job: unknown): Job {
  if (typeof job !== "function") throw new TypeError(`${name}: the callback must be a function, not ${typeof job}`);
  return job as Job;
}

/** The timers whose number the program has asked for. */
const numbered = new Map<number, Timeout>();
let lastNumber = 0;

class Timeout {
  #callback: Callback;
  #held = true;
  #cleared = false;
  #number = 0;

  constructor(name: string, job: unknown, delay: number | undefined, args: unknown[]) {
    const call = checked(name, job);
    this.#callback = setCallback(name, delay, () => {
      if (name !== "setInterval") numbered.delete(this.#number);
      try {
        call.apply(this, args);
      } finally {
        if (name === "setInterval") this.refresh(); // a server outlasts an error
      }
    });
  }

  ref(): this {
    return this.#hold(true);
  }

  unref(): this {
    return this.#hold(false);
  }

  #hold(held: boolean): this {
    this.#held = held;
    this.#callback.hold(held);
    return this;
  }

  hasRef(): boolean {
    return this.#held;
  }

  refresh(): this {
    if (!this.#cleared) this.#callback.refresh();
    return this;
  }

  close(): this {
    this.#cleared = true;
    this.#callback.clear();
    numbered.delete(this.#number);
    return this;
  }

  [Symbol.toPrimitive](): number {
    this.#number ||= ++lastNumber;
    numbered.set(this.#number, this);
    return this.#number;
  }
}

export const setTimeout = (job: unknown, delay?: unknown, ...args: unknown[]): Timeout =>
  new Timeout("setTimeout", job, Number(delay), args);

export const setInterval = (job: unknown, delay?: unknown, ...args: unknown[]): Timeout =>
  new Timeout("setInterval", job, Number(delay), args);

export const setImmediate = (job: unknown, ...args: unknown[]): Timeout =>
  new Timeout("setImmediate", job, undefined, args);

export function clearTimeout(timer?: unknown): void {
  (timer instanceof Timeout ? timer : numbered.get(Number(timer)))?.close();
}

export { clearTimeout as clearImmediate, clearTimeout as clearInterval };

export function queueMicrotask(job: unknown): void {
  const call = checked("queueMicrotask", job);
  Promise.resolve().then(() => {
    try {
      call();
    } catch (error) {
      uncaught(error);
    }
  });
}

export function nextTick(job: unknown, ...args: unknown[]): void {
  const call = checked("nextTick", job);
  queueTick(() => call(...args));
}
