// The errors that Node's own modules throw, which code tells apart by `name` and `code`.

/** Adds properties that printing and `Object.keys` pass over, as those of built-in classes are. */
export function hide(target: object, properties: Record<PropertyKey, unknown>): void {
  for (const key of Reflect.ownKeys(properties)) {
    Object.defineProperty(target, key, { value: properties[key], writable: true, configurable: true });
  }
}

const legacyCodes: Record<string, number> = {
  IndexSizeError: 1,
  InvalidCharacterError: 5,
  NotFoundError: 8,
  NotSupportedError: 9,
  InvalidStateError: 11,
  SyntaxError: 12,
  InvalidAccessError: 15,
  TypeMismatchError: 17,
  SecurityError: 18,
  NetworkError: 19,
  AbortError: 20,
  QuotaExceededError: 22,
  TimeoutError: 23,
  DataCloneError: 25,
};

export class DOMException extends Error {
  constructor(message = "", options: string | { name?: string; cause?: unknown } = "Error") {
    super(message, typeof options === "object" ? options : undefined);
    hide(this, { name: typeof options === "object" ? (options.name ?? "Error") : String(options) });
  }

  get code(): number {
    return legacyCodes[this.name] ?? 0;
  }
}

/** What a function of Node's rejects with when its signal is aborted. */
export class AbortError extends Error {
  code = "ABORT_ERR";

  constructor(cause: unknown) {
    super("The operation was aborted", { cause });
    hide(this, { name: "AbortError" });
  }
}

export function checkFunction(name: string, value: unknown): void {
  if (typeof value === "function") return;
  const error = new TypeError(`The "${name}" argument must be of type function. Received ${typeof value}`);
  throw Object.assign(error, { code: "ERR_INVALID_ARG_TYPE" });
}
