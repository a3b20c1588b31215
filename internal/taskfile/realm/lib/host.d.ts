/** What the Go side offers to these files. host.go lists the functions. */
declare module "host" {
  /** A timer of the kernel. */
  export interface Callback {
    clear(): void;
    refresh(): void;
    hold(held: boolean): void;
  }
  /** Calls `fire` in a turn of its own. A delay of `undefined` means now. */
  export function setCallback(name: string, delay: number | undefined, fire: () => void): Callback;
  export function nextTick(job: () => void): void;
  /** Gives the variables that `--env` names. */
  export function environment(): Record<string, string>;
  /** Fails the run with an error that nothing can catch any more. */
  export function uncaught(error: unknown): void;
  /** Does what the Go side wants done in this turn. */
  export function work(): void;
  /** Gives a function that starts the operation, for whoever is running now. */
  export function starter(operation: unknown): () => Promise<unknown>;

  /** These four are those of the `Driver` in sharedjs/handouts.ts. */
  export function caller(name: string): (callback: () => unknown) => unknown;
  export function callCount(): number;
  export function handsOut(): boolean;
  export function isAwaited(method: string): boolean;

  /** These tell the kernel of checks, and of what becomes of their errors. Any other value is passed over. */
  export function checkBegins(): void;
  export function checkFailed(error: Error, ofLibrary?: boolean): void;
  export function excuseCheck(error: unknown): void;
  export function abandonCheck(error: unknown): void;
  /** The names of the functions on the stack that are in packages. */
  export function libraryCallers(): string[];
  /** Ends the run, unless it is real or the caller is a package. */
  export function consoleAssert(...message: unknown[]): boolean;

  export interface InspectOptions {
    depth?: number | null;
    breakLength?: number;
    showHidden?: boolean;
    maxArrayLength?: number | null;
  }
  export function inspect(value: unknown, options?: InspectOptions): string;
  /** The columns that a text takes on a terminal. */
  export function widthOf(text: string): number;
  /** Words its arguments as console.log does. */
  export function format(...values: unknown[]): string;

  /** These throw at a buffer, an array or a regular expression that is beyond the limits. */
  export function checkLength(length: unknown): void;
  export function checkItems(length: unknown): void;
  export function checkPattern(pattern: unknown): void;
  export function parseDate(text: string): number;
  export function collator(languageTag: string): (a: string, b: string) => number;

  /** Gives the text in UTF-8. */
  export function encodeText(text: string): ArrayBuffer;
  /** Unless the bytes are the last, a character that they only begin is not used. "bytes" maps each to its code. */
  export function decodeText(
    bytes: Uint8Array,
    encoding: string,
    last: boolean,
  ): [text: string, used: number, valid: boolean];

  /** Moves what the console prints by so many columns. */
  export function indent(columns: number): void;
  /** Ends the run for a misuse, which no catch can hide. */
  export function mistake(message: string): void;
  /** Says whether the run is a simulated one of the whole file, which gets a verdict. */
  export function judges(): boolean;
  /** Ends such a run, with a failure unless the message is empty. */
  export function exit(message: string): void;
  /** Prints, and adds no line break. */
  export function write(text: string, isError: boolean): void;
  /** Draws from the seed in a simulated run, and securely in a real one. */
  export function fillRandom(bytes: Uint8Array): void;
  /** `hash` is SHA-1, SHA-256, SHA-384 or SHA-512. */
  export function digest(hash: string, data: Uint8Array): ArrayBuffer;
  export function hmac(hash: string, key: Uint8Array, data: Uint8Array): ArrayBuffer;
  /** Takes a time that does not tell where they differ. */
  /** An RSA or ECDSA key. `jwk` gives its numbers as JSON. */
  export interface Key {
    sign(hash: string, data: Uint8Array): ArrayBuffer;
    verify(hash: string, signature: Uint8Array, data: Uint8Array): boolean;
    export(format: string): ArrayBuffer;
    jwk(): string;
  }
  export function importKey(format: string, data: string | Uint8Array, curveOfRaw?: string): Key;
  export function generateKey(curveOrBits: string | number): Key;
  /** Gives a function from a chunk to the output that is ready. Called with none, that gives the rest. */
  export function compressor(format: string): (chunk?: string | Uint8Array) => ArrayBuffer;
  export function decompress(format: string, data: string | Uint8Array): ArrayBuffer;
  export function sameBytes(a: Uint8Array, b: Uint8Array): boolean;
  export function isProxy(value: object): boolean;

  /** An address, whose parts go by the names of a URL's properties. */
  export interface ParsedURL {
    get(part: string): string;
    set(part: string, value: string): void;
  }
  export function parseURL(input: string, base?: string): ParsedURL | undefined;
  export function parseQuery(query: string): [string, string][];

  /** Throws unless a header may be sent, and gives its value without the space around it. */
  /** Whoever a served request has come from. */
  export interface Client {
    /** Calls `listener` when the client leaves, and says whether it has already. */
    onLeave(listener: () => void): boolean;
    /** After false, the next chunk must wait until `resume` is called. */
    write(chunk: string | Uint8Array, resume: () => void): boolean;
  }
  /** Checks and lists headers that are absent or a plain object, with `type` as the default Content-Type. Any others give undefined. */
  export function plainHeaders(source: unknown, type: string | undefined): string[] | undefined;
  /** Gives Go the parts of a response, during a call of `outgoing`. */
  export function deliver(status: number, headers: string[], body: string | Uint8Array | null, stream?: object): void;
  export function clientOf(receivedHeaders: string[]): Client | undefined;
  export function checkHeader(name: unknown, value: unknown): string;
  export function parseMultipart(
    body: Uint8Array,
    type: string,
  ): { name: string; file?: string; type: string; data: ArrayBuffer }[];
  /** Ends a run that has no network. */
  export function checkFetch(url: string): void;
  /** Sends a request for real. Headers are names and values in turn. */
  export function exchange(
    method: string,
    url: string,
    headers: string[],
    body: string | Uint8Array | null,
  ): [
    reply: PromiseLike<{ status: number; statusText: string; headers: string[]; body: ArrayBuffer | null }>,
    abort: () => void,
  ];
}

/** Loads a file of this folder late, so that only the programs that need it pay for it. */
declare function require(file: string): unknown;

declare const console: Record<"log" | "warn" | "error", (...values: unknown[]) => void>;
declare const performance: { now(): number };
