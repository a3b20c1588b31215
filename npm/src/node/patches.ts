// Changes to objects that Hocket does not own, all of which are undone when the search ends.

// biome-ignore lint/suspicious/noExplicitAny: a replacement passes on whatever the original takes
export type Method<This = unknown> = (this: This, ...args: any[]) => unknown;

export const isMock = (value: unknown) => typeof value === "function" && "mock" in value;

export class Patches {
  private readonly undo: (() => void)[] = [];

  define(target: object, key: string, descriptor: PropertyDescriptor): void {
    const old = Object.getOwnPropertyDescriptor(target, key);
    if (old?.configurable === false) return;
    Object.defineProperty(target, key, { configurable: true, enumerable: old?.enumerable ?? false, ...descriptor });
    this.undo.push(() => (old ? Object.defineProperty(target, key, old) : Reflect.deleteProperty(target, key)));
  }

  set(target: object, key: string, value: unknown): void {
    this.define(target, key, { value, writable: true });
  }

  /** Leaves alone what the test itself has mocked. */
  wrap<This>(target: object, key: string, wrap: (original: Method<This>) => Method<This>): void {
    const original: Method<This> | undefined = Reflect.get(target, key);
    if (original && !isMock(original)) this.set(target, key, Object.assign(wrap(original), original));
  }

  /** Has restore call back when the changes that were made so far have been undone. */
  afterRestoring(callback: () => void): void {
    this.undo.unshift(callback);
  }

  restore(): void {
    for (const undo of this.undo.splice(0).reverse()) undo();
  }
}
