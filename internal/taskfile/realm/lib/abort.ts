// Events as the web has them, and the signals that are built on them. The package event-target-shim has
// no AbortSignal, and made each schedule of a small program about a quarter slower than this file does.
import { setCallback, uncaught } from "host";
import { DOMException } from "./errors";

type Listener = ((event: Event) => unknown) | { handleEvent(event: Event): unknown };

interface ListenerOptions {
  capture?: boolean;
  once?: boolean;
  signal?: AbortSignal;
}

interface Registration {
  listener: Listener;
  capture: boolean;
  once: boolean;
  removed: boolean;
}

interface EventOptions {
  bubbles?: boolean;
  cancelable?: boolean;
  composed?: boolean;
}

const stopped = Symbol("stopped");

export class Event {
  static readonly NONE = 0;
  static readonly CAPTURING_PHASE = 1;
  static readonly AT_TARGET = 2;
  static readonly BUBBLING_PHASE = 3;

  readonly type: string;
  readonly bubbles: boolean;
  readonly cancelable: boolean;
  readonly composed: boolean;
  readonly timeStamp = performance.now();
  readonly isTrusted: boolean = false;
  cancelBubble = false;
  defaultPrevented = false;
  target: EventTarget | null = null;
  currentTarget: EventTarget | null = null;
  declare [stopped]?: boolean;

  constructor(type: string, options?: EventOptions) {
    if (type === undefined) throw new TypeError('The "type" argument must be specified');
    this.type = String(type);
    this.bubbles = Boolean(options?.bubbles);
    this.cancelable = Boolean(options?.cancelable);
    this.composed = Boolean(options?.composed);
  }

  preventDefault(): void {
    this.defaultPrevented = this.cancelable;
  }

  /** A target has no parent, so an event is either at its target or nowhere. */
  get eventPhase(): number {
    return this.currentTarget ? Event.AT_TARGET : Event.NONE;
  }

  composedPath(): EventTarget[] {
    return this.currentTarget ? [this.currentTarget] : [];
  }

  get srcElement(): EventTarget | null {
    return this.target;
  }

  get returnValue(): boolean {
    return !this.defaultPrevented;
  }

  stopPropagation(): void {
    this.cancelBubble = true;
  }

  stopImmediatePropagation(): void {
    this.cancelBubble = true;
    this[stopped] = true;
  }

  get [Symbol.toStringTag](): string {
    return this instanceof CustomEvent ? "CustomEvent" : "Event";
  }
}

export class CustomEvent extends Event {
  readonly detail: unknown;

  constructor(type: string, options?: EventOptions & { detail?: unknown }) {
    super(type, options);
    this.detail = options?.detail ?? null;
  }
}

const captures = (options?: boolean | ListenerOptions): boolean =>
  Boolean(typeof options === "object" ? options?.capture : options);

export class EventTarget {
  #registered = new Map<string, Registration[]>();

  addEventListener(type: string, listener: Listener | null, options?: boolean | ListenerOptions): void {
    const { once = false, signal } = (typeof options === "object" && options) || {};
    const capture = captures(options);
    const others = this.#registered.get(type) ?? [];
    if (!listener || signal?.aborted || others.some((r) => r.listener === listener && r.capture === capture)) return;
    if (Object(listener) !== listener) throw new TypeError("The listener must be a function or have handleEvent");
    others.push({ listener, capture, once, removed: false });
    this.#registered.set(type, others);
    signal?.addEventListener("abort", () => this.removeEventListener(type, listener, capture));
  }

  removeEventListener(type: string, listener: Listener | null, options?: boolean | ListenerOptions): void {
    const all = this.#registered.get(type) ?? [];
    const index = all.findIndex((r) => r.listener === listener && r.capture === captures(options));
    if (index >= 0) for (const registration of all.splice(index, 1)) registration.removed = true;
  }

  dispatchEvent(event: Event): boolean {
    if (!(event instanceof Event)) throw new TypeError('The "event" argument must be an instance of Event');
    if (event.currentTarget) throw new Error(`The event "${event.type}" is already being dispatched`);
    event.target = this;
    event.currentTarget = this;
    for (const { listener, capture, once, removed } of this.#registered.get(event.type)?.slice() ?? []) {
      if (event[stopped]) break;
      if (removed) continue;
      if (once) this.removeEventListener(event.type, listener, capture);
      try {
        if (typeof listener === "function") listener.call(this, event);
        else listener.handleEvent(event);
      } catch (error) {
        uncaught(error);
      }
    }
    event.currentTarget = null;
    delete event[stopped];
    return !event.defaultPrevented;
  }

  get [Symbol.toStringTag](): string {
    return "EventTarget";
  }
}

const internal = Symbol("internal");
let abort: (signal: AbortSignal, reason: unknown) => void;

export class AbortSignal extends EventTarget {
  #reason: unknown;
  #handler: Listener | null | undefined;
  /** The signals of `any` that follow this one. */
  #followers: AbortSignal[] = [];

  static {
    abort = (signal, reason = new DOMException("This operation was aborted", "AbortError")) => {
      // All are marked before any listener runs. A Set's loop also visits what is added to it.
      const affected = new Set(signal.aborted ? [] : [signal]);
      for (const next of affected) {
        next.#reason = reason;
        for (const follower of next.#followers.splice(0)) if (!follower.aborted) affected.add(follower);
      }
      for (const next of affected) next.dispatchEvent(Object.assign(new Event("abort"), { isTrusted: true }));
    };
  }

  constructor(key: symbol) {
    if (key !== internal) throw new TypeError("Illegal constructor");
    super();
  }

  static abort(reason?: unknown): AbortSignal {
    const signal = new AbortSignal(internal);
    abort(signal, reason);
    return signal;
  }

  /** Its timer does not keep the run going. */
  static timeout(delay: number): AbortSignal {
    if (typeof delay !== "number") throw new TypeError(`The delay must be a number, not ${typeof delay}`);
    if (!(delay >= 0)) throw new RangeError(`The delay must be from 0 up, not ${delay}`);
    const signal = new AbortSignal(internal);
    const fire = () => abort(signal, new DOMException("The operation was aborted due to timeout", "TimeoutError"));
    setCallback("AbortSignal.timeout", delay, fire).hold(false);
    return signal;
  }

  static any(signals: Iterable<AbortSignal>): AbortSignal {
    const sources = [...signals];
    const first = sources.find((source) => source.aborted);
    if (first) return AbortSignal.abort(first.reason);
    const signal = new AbortSignal(internal);
    for (const source of sources) source.#followers.push(signal);
    return signal;
  }

  get aborted(): boolean {
    return this.#reason !== undefined;
  }

  get reason(): unknown {
    return this.#reason;
  }

  get onabort(): Listener | null {
    return this.#handler ?? null;
  }

  set onabort(handler: Listener | null) {
    if (this.#handler === undefined) {
      this.addEventListener("abort", (event) => typeof this.#handler === "function" && this.#handler(event));
    }
    this.#handler = handler ?? null;
  }

  throwIfAborted(): void {
    if (this.aborted) throw this.#reason;
  }

  override get [Symbol.toStringTag](): string {
    return "AbortSignal";
  }
}

export class AbortController {
  readonly signal = new AbortSignal(internal);

  abort(reason?: unknown): void {
    abort(this.signal, reason);
  }

  get [Symbol.toStringTag](): string {
    return "AbortController";
  }
}
