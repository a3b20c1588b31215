// ArrayBuffer and the typed arrays, with a limit on their length.
import { checkItems, checkLength } from "host";
import { type Class, construct, standIn } from "./stand-in";

function check(owner: object, name: string, limit: (first: never) => void): void {
  const original = Reflect.get(owner, name);
  Reflect.set(owner, name, function (this: unknown, ...args: never[]) {
    limit(args[0] as never);
    return original.apply(this, args);
  });
}

export function limit(original: Class): Class {
  const isBuffer = original.name === "ArrayBuffer";
  function limited(...args: unknown[]): object {
    const [source, options] = args;
    if (!new.target) throw new TypeError(`Constructor ${original.name} requires 'new'`);
    if (isBuffer && Object(options).maxByteLength !== undefined) {
      throw new TypeError("An ArrayBuffer cannot be resizable here; make a larger one with transfer(length)");
    }
    if (isBuffer || typeof source !== "object") checkLength(source);
    else if (Array.isArray(source)) checkItems(source.length);
    else checkLength((source as ArrayLike<number> | null)?.length);
    return construct(original, args, new.target, limited);
  }
  const made = standIn(original, limited);
  if (isBuffer) {
    for (const name of ["transfer", "transferToFixedLength"]) check(original.prototype, name, checkLength);
  } else {
    void ArrayBuffer; // an array leads to that class, which reading the global limits
    check(made, "from", (source: ArrayLike<number> | undefined) => checkItems(source?.length));
    Object.defineProperty(original.prototype, "toLocaleString", {
      value(this: Iterable<number>, ...args: []) {
        return [...this].toLocaleString(...args);
      },
    });
  }
  return made;
}
