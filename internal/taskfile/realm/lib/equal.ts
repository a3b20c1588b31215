// Deep equality, as node:assert defines it. The package assert made each schedule of a small program four
// times as slow, and dequal and deep-eql have other rules for -0, prototypes and holes.

type Properties = Record<PropertyKey, unknown>;

const isObject = (value: unknown): value is Properties => typeof value === "object" && value !== null;
const tagOf = (value: object): string => Object.prototype.toString.call(value);
const isEnumerable = (value: object, key: PropertyKey): boolean =>
  Object.prototype.propertyIsEnumerable.call(value, key);

// biome-ignore lint/suspicious/noDoubleEquals: this is what the loose checks mean
export const looselyEqual = (a: unknown, b: unknown): boolean => a == b || Object.is(a, b);

function bytesOf(value: ArrayBuffer | DataView): Uint8Array {
  return value instanceof DataView
    ? new Uint8Array(value.buffer, value.byteOffset, value.byteLength)
    : new Uint8Array(value);
}

class Comparison {
  /** The objects that are being compared, further out, so that cycles end. */
  #left = new Map<object, number>();
  #right = new Map<object, number>();

  constructor(readonly strict: boolean) {}

  equal(a: unknown, b: unknown): boolean {
    if (!isObject(a) || !isObject(b)) {
      return this.strict ? Object.is(a, b) : !isObject(a) && !isObject(b) && looselyEqual(a, b);
    }
    if (a === b) return true;
    if (tagOf(a) !== tagOf(b) || (this.strict && Object.getPrototypeOf(a) !== Object.getPrototypeOf(b))) return false;
    if (this.#left.has(a) && this.#right.has(b)) return this.#left.get(a) === this.#right.get(b);
    const depth = this.#left.size + this.#right.size;
    this.#left.set(a, depth);
    this.#right.set(b, depth);
    const equal = this.#sameContents(a, b) && this.#sameProperties(a, b);
    this.#left.delete(a);
    this.#right.delete(b);
    return equal;
  }

  #sameProperties(a: Properties, b: Properties): boolean {
    const keysOf = (value: object) =>
      this.strict ? Reflect.ownKeys(value).filter((key) => isEnumerable(value, key)) : Object.keys(value);
    const keys = keysOf(a);
    return keys.length === keysOf(b).length && keys.every((key) => isEnumerable(b, key) && this.equal(a[key], b[key]));
  }

  /** Compares what the enumerable properties do not show. */
  #sameContents(a: object, other: object): boolean {
    const b = other as Properties;
    if (Array.isArray(a)) return a.length === b.length;
    if (a instanceof Error) {
      return ["name", "message", "cause", "errors"].every((key) => this.equal(Reflect.get(a, key), b[key]));
    }
    if (a instanceof RegExp) return String(a) === String(b) && a.lastIndex === b.lastIndex;
    if (a instanceof Map) return other instanceof Map && this.#sameEntries(a, other);
    if (a instanceof Set)
      return other instanceof Set && this.#sameEntries(new Map(a.entries()), new Map(other.entries()));
    if (a instanceof ArrayBuffer || a instanceof DataView) return this.equal(bytesOf(a), bytesOf(other as typeof a));
    if (tagOf(a) === "[object URL]") return String(a) === String(b);
    if (["[object Headers]", "[object URLSearchParams]"].includes(tagOf(a))) {
      return this.equal([...(a as Iterable<unknown>)], [...(other as Iterable<unknown>)]);
    }
    const boxes = /^.object (Date|Number|String|Boolean|BigInt|Symbol).$/;
    return !boxes.test(tagOf(a)) || Object.is(a.valueOf(), b.valueOf());
  }

  #sameEntries(a: Map<unknown, unknown>, b: Map<unknown, unknown>): boolean {
    const unmatched = new Map(b);
    const others = [...a].filter(
      ([key, value]) => !(unmatched.has(key) && this.equal(value, b.get(key)) && unmatched.delete(key)),
    );
    const match = (entry: unknown) => [...unmatched].some((own) => this.equal(entry, own) && unmatched.delete(own[0]));
    return a.size === b.size && others.every(match);
  }
}

export function deepEqual(a: unknown, b: unknown, strict: boolean): boolean {
  "use unordered"; // tells reduction that the order of keys does not matter here
  return new Comparison(strict).equal(a, b);
}
