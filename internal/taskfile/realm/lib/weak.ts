// biome-ignore-all lint/suspicious/noShadowRestrictedNames: these are the globals, which goja lacks
// Nothing that these refer to is ever collected, which the language allows, and which keeps runs repeatable.

export class WeakRef<T> {
  #target: T;

  constructor(target: T) {
    if (Object(target) !== target && typeof target !== "symbol") throw new TypeError("WeakRef: invalid target");
    this.#target = target;
  }

  deref(): T {
    return this.#target;
  }

  get [Symbol.toStringTag](): string {
    return "WeakRef";
  }
}

export class FinalizationRegistry {
  #tokens = new WeakSet<object>();

  register(_target: object, _held: unknown, token?: object): void {
    if (token) this.#tokens.add(token);
  }

  unregister(token: object): boolean {
    return this.#tokens.delete(token);
  }
}
