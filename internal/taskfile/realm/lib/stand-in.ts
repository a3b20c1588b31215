export type Class = (new (...args: never[]) => object) & { prototype: object };

/** Gives a function the properties and the instances of a built-in class, so that it can take its place. */
export function standIn<T extends Class>(original: T, replacement: object): T {
  Object.defineProperties(replacement, Object.getOwnPropertyDescriptors(original));
  Object.defineProperty(original.prototype, "constructor", { value: replacement });
  if (Symbol.species in original) {
    // goja is quick only with its own classes.
    Object.defineProperty(replacement, Symbol.species, {
      get() {
        return this === replacement ? original : this;
      },
    });
  }
  return Object.setPrototypeOf(replacement, Object.getPrototypeOf(original));
}

export const construct = (original: Class, args: unknown[], target: unknown, replacement: unknown): object =>
  target === replacement ? new original(...(args as never[])) : Reflect.construct(original, args, target as Class);
