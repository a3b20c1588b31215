import { format, type InspectOptions, inspect as inspectValue } from "host";
import { deepEqual } from "../equal";
import { checkFunction, hide } from "../errors";
import { nextTick, setImmediate, setTimeout } from "../timers";

type Method = (...args: unknown[]) => unknown;

const customPromise = Symbol.for("nodejs.util.promisify.custom");

function promisify(original: Method & { [customPromise]?: Method }): unknown {
  checkFunction("original", original);
  if (original === setTimeout || original === setImmediate) {
    const promises = (require("./timers/promises") as typeof import("./timers/promises")).default;
    return original === setTimeout ? promises.setTimeout : promises.setImmediate;
  }
  function promised(this: unknown, ...args: unknown[]): Promise<unknown> {
    return new Promise((resolve, reject) => {
      original.call(this, ...args, (error: unknown, value: unknown) => (error ? reject(error) : resolve(value)));
    });
  }
  hide(promised, { name: original.name, [customPromise]: promised });
  return original[customPromise] ?? promised;
}

function callbackify(original: (...args: unknown[]) => Promise<unknown>): Method {
  checkFunction("original", original);
  return function (this: unknown, ...args) {
    const callback = args.pop();
    checkFunction("callback", callback);
    const falsy = (reason: unknown) => Object.assign(new Error("Promise was rejected with falsy value"), { reason });
    original.apply(this, args).then(
      (value) => nextTick((callback as Method).bind(this), null, value),
      (error) => nextTick((callback as Method).bind(this), error || falsy(error)),
    );
  };
}

function inherits(child: { prototype: object }, parent: { prototype: object }): void {
  hide(child, { super_: parent });
  Object.setPrototypeOf(child.prototype, parent.prototype);
}

function inspect(value: unknown, options?: InspectOptions | boolean, depth?: number | null): string {
  return inspectValue(value, typeof options === "object" ? options : { showHidden: options, depth });
}

const tagged =
  (pattern: string) =>
  (value: unknown): boolean =>
    typeof value !== "string" && new RegExp(`^.object (${pattern}).$`).test(Object.prototype.toString.call(value));

const types: Record<string, (value: unknown) => boolean> = {
  isNativeError: (value) => value instanceof Error,
  isTypedArray: (value) => ArrayBuffer.isView(value) && !(value instanceof DataView),
  isArrayBufferView: (value) => ArrayBuffer.isView(value),
  isAnyArrayBuffer: tagged("ArrayBuffer"),
  isGeneratorObject: tagged("Generator|AsyncGenerator"),
};
for (const name of "Promise Date RegExp Map Set WeakMap WeakSet ArrayBuffer DataView Uint8Array".split(" ")) {
  types[`is${name}`] = tagged(name);
}
for (const name of ["AsyncFunction", "GeneratorFunction"]) types[`is${name}`] = tagged(name);

const text = () => require("../text") as typeof import("../text");

export default {
  promisify: Object.assign(promisify, { custom: customPromise }),
  inspect: Object.assign(inspect, { custom: Symbol.for("nodejs.util.inspect.custom") }),
  callbackify,
  inherits,
  format,
  types,
  isDeepStrictEqual: (a: unknown, b: unknown): boolean => deepEqual(a, b, true),
  /** As under `node --no-deprecation`. */
  deprecate: (original: Method): Method => original,
  /** As without NODE_DEBUG. */
  debuglog: () => Object.assign(() => {}, { enabled: false }),
  get TextEncoder() {
    return text().TextEncoder;
  },
  get TextDecoder() {
    return text().TextDecoder;
  },
};
