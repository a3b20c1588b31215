import { type Client, clientOf, inspect } from "host";
import type { AbortSignal } from "./abort";
import { Body, type Content, contentFrom, isStream, share, take, type Whole } from "./body";
import { adopt, type HeaderList, Headers, listOf, lock } from "./headers";
import type { ReadableStream } from "./streams";
import { bytesOf } from "./text";

const urls = () => require("./url") as typeof import("./url");

/** In place of a constructor's first argument, says that its second needs no checking. */
const trusted = Symbol("trusted");

/** What a request may be told besides, with the defaults. Only `redirect` changes what fetch does, as in Node. */
const settings = {
  redirect: "follow",
  cache: "default",
  credentials: "same-origin",
  mode: "cors",
  referrer: "about:client",
  referrerPolicy: "",
  integrity: "",
  keepalive: false,
};

export interface RequestOptions extends Partial<typeof settings> {
  method?: string;
  headers?: unknown;
  body?: unknown;
  signal?: AbortSignal | null;
}

interface RequestState extends Partial<typeof settings> {
  method: string;
  url: string;
  headers: Headers | HeaderList;
  content: Content;
  signal?: AbortSignal | null;
  /** The headers that a server was sent, which lead to the client. */
  received?: HeaderList;
}

function headersWith(source: unknown, type: string | undefined): Headers {
  const headers = new Headers(source);
  if (type && !headers.has("content-type")) listOf(headers).push("content-type", type);
  return headers;
}

function methodOf(given: string): string {
  if (!/^[\w!#$%&'*+.^`|~-]+$/.test(given) || /^(connect|trace|track)$/i.test(given)) {
    throw new TypeError(`'${given}' is not a supported HTTP method.`);
  }
  return /^(delete|get|head|options|post|put)$/i.test(given) ? given.toUpperCase() : given;
}

/** Makes a signal that aborts when the client leaves. */
function signalOf(client: Client | undefined): AbortSignal {
  const controller = new (require("./abort") as typeof import("./abort")).AbortController();
  if (client?.onLeave(() => controller.abort())) controller.abort();
  return controller.signal;
}

export class Request extends Body {
  #state: RequestState;
  declare readonly redirect: string;

  static {
    for (const [name, otherwise] of Object.entries(settings)) {
      Object.defineProperty(Request.prototype, name, {
        get(this: Request) {
          return this.#state[name as keyof typeof settings] ?? otherwise;
        },
      });
    }
  }

  constructor(input: unknown, options?: RequestOptions | null) {
    const state = input === trusted ? (options as RequestState) : Request.#stateOf(input, options ?? {});
    super(state.content);
    this.#state = state;
  }

  static #stateOf(input: unknown, options: RequestOptions): RequestState {
    const other = input instanceof Request ? input : undefined;
    const url = other?.url ?? urls().absolute(input);
    if (/^[^/]*\/\/[^/]*@/.test(url)) {
      throw new TypeError("Request cannot be constructed from a URL that includes credentials");
    }
    const method = methodOf(`${options.method ?? other?.method ?? "GET"}`);
    const [given, type] = contentFrom(options.body);
    const content = given ?? (other ? take(other) : null);
    if (content !== null && (method === "GET" || method === "HEAD")) {
      throw new TypeError("Request with GET/HEAD method cannot have body.");
    }
    const headers = headersWith(options.headers ?? other?.headers, type);
    const state = { ...(other ? other.#state : {}), method, url, headers, content };
    for (const name of [...Object.keys(settings), "signal"]) {
      if (Reflect.get(options, name) !== undefined) Reflect.set(state, name, Reflect.get(options, name));
    }
    return state;
  }

  get method(): string {
    return this.#state.method;
  }

  get url(): string {
    return this.#state.url;
  }

  get headers(): Headers {
    if (!(this.#state.headers instanceof Headers)) this.#state.headers = adopt(this.#state.headers);
    return this.#state.headers;
  }

  get signal(): AbortSignal {
    this.#state.signal ??= signalOf(this.#state.received && clientOf(this.#state.received));
    return this.#state.signal;
  }

  clone(): Request {
    const state: RequestState = { ...this.#state, headers: new Headers(this.headers), content: share(this) };
    return new Request(trusted, state);
  }

  get [Symbol.toStringTag](): string {
    return "Request";
  }

  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return `Request ${inspect({ method: this.method, url: this.url, headers: this.headers })}`;
  }
}

interface ResponseOptions {
  status?: number;
  statusText?: string;
  headers?: unknown;
}

interface ResponseState {
  status: number;
  statusText: string;
  headers: Headers;
  content: Content;
  type?: string;
  url?: string;
  redirected?: boolean;
}

const redirections = [301, 302, 303, 307, 308];

function responseState([content, type]: [Content, string?], options?: ResponseOptions | null): ResponseState {
  const status = Math.trunc(options?.status ?? 200);
  if (!(status >= 200 && status <= 599)) {
    throw new RangeError('init["status"] must be in the range of 200 to 599, inclusive.');
  }
  if (content !== null && (status === 204 || status === 205 || status === 304)) {
    throw new TypeError(`Response constructor: Invalid response status code ${status}`);
  }
  const statusText = `${options?.statusText ?? ""}`;
  if (statusText && /[^\t -~\x80-\xff]/.test(statusText)) throw new TypeError("Invalid statusText");
  return { status, statusText, headers: headersWith(options?.headers, type), content };
}

export class Response extends Body {
  #state: ResponseState;

  constructor(body?: unknown, options?: ResponseOptions | null) {
    const state = body === trusted ? (options as ResponseState) : responseState(contentFrom(body), options);
    super(state.content);
    this.#state = state;
  }

  static json(value: unknown, options?: ResponseOptions): Response {
    const text: string | undefined = JSON.stringify(value);
    if (text === undefined) throw new TypeError("Value is not JSON serializable");
    return responseWith(responseState([text, "application/json"], options));
  }

  static redirect(url: unknown, status = 302): Response {
    if (!redirections.includes(status)) throw new RangeError(`Invalid status code ${status}`);
    const headers = lock(new Headers({ location: urls().absolute(url) }));
    return responseWith({ status, statusText: "", headers, content: null });
  }

  static error(): Response {
    return responseWith({ status: 0, statusText: "", headers: lock(new Headers()), content: null, type: "error" });
  }

  get status(): number {
    return this.#state.status;
  }

  get statusText(): string {
    return this.#state.statusText;
  }

  get ok(): boolean {
    return this.status >= 200 && this.status <= 299;
  }

  get headers(): Headers {
    return this.#state.headers;
  }

  get type(): string {
    return this.#state.type ?? "default";
  }

  get url(): string {
    return this.#state.url ?? "";
  }

  get redirected(): boolean {
    return this.#state.redirected ?? false;
  }

  clone(): Response {
    const headers = lock(new Headers(this.headers), this.headers);
    return responseWith({ ...this.#state, headers, content: share(this) });
  }

  get [Symbol.toStringTag](): string {
    return "Response";
  }

  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return `Response ${inspect({ status: this.status, headers: this.headers, url: this.url })}`;
  }
}

export const responseWith = (state: ResponseState): Response => new Response(trusted, state);
export const requestWith = (state: RequestState): Request => new Request(trusted, state);

/** Makes the Request that a server was sent. */
export const incoming = (method: string, url: string, headers: HeaderList, body: ArrayBuffer | null): Request =>
  requestWith({ method, url, headers, received: headers, content: body && new Uint8Array(body) });

interface Parts {
  status: number;
  statusText: string;
  headers: HeaderList;
  body: Whole | null;
  stream?: ReadableStream;
}

/** Uses up the Response that a server is to send. */
export function outgoing(response: unknown): Parts | undefined {
  if (!(response instanceof Response)) return undefined;
  const { status, statusText } = response;
  if (status === 0) throw new TypeError("Response.error() cannot be sent; give a status from 200 to 599");
  const headers = listOf(response.headers);
  const body = take(response);
  return isStream(body)
    ? { status, statusText, headers, body: null, stream: body }
    : { status, statusText, headers, body };
}

/** Writes a stream to a client, no faster than that reads. Gives false if the client has left before the end. */
export async function pump(stream: ReadableStream, client: Client): Promise<boolean> {
  const reader = stream.getReader();
  let left = false;
  let resume: (() => void) | undefined;
  const stop = (reason?: unknown): void => void reader.cancel(reason).catch(() => {});
  const caughtUp = (): void => resume?.();
  client.onLeave(() => {
    left = true;
    stop();
    caughtUp();
  });
  for (;;) {
    const { done, value } = await reader.read();
    if (done || left) return !left;
    const chunk = typeof value === "string" ? value : bytesOf(value);
    if (chunk === undefined) {
      stop();
      throw new TypeError("The stream of a Response must give bytes; encode text with TextEncoder");
    }
    if (!client.write(chunk, caughtUp)) {
      await new Promise<void>((resolve) => {
        resume = resolve;
      });
    }
  }
}
