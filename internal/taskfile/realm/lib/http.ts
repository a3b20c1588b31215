// Request and Response. A server makes one of each for every request, and goja is slow to make an object,
// so their usual parts are fields, and Headers and the rest are made only when asked for.
import { type Client, clientOf, deliver, inspect, plainHeaders } from "host";
import type { AbortSignal } from "./abort";
import { Body, type Content, contentFrom, isStream, share, take, textType } from "./body";
import { adopt, type HeaderList, Headers, listOf, lock } from "./headers";
import type { ReadableStream } from "./streams";
import { bytesOf } from "./text";

const urls = () => require("./url") as typeof import("./url");

/** In place of a constructor's first argument, says that its second is the state, and needs no checking. */
const trusted = Symbol("trusted");
/** Likewise, for the request that a server was sent. */
const served = Symbol("served");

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

/** The parts of a request that few have. */
type RequestRest = Partial<typeof settings> & { signal?: AbortSignal | null };

interface RequestState extends RequestRest {
  method: string;
  url: string;
  headers: Headers;
  content: Content;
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
  #method: string;
  #url: string;
  #headers: Headers | undefined;
  /** The headers that a server was sent, which also lead to the client. */
  #received: HeaderList | undefined;
  #rest: RequestRest | undefined;
  declare readonly redirect: string;

  static {
    for (const [name, otherwise] of Object.entries(settings)) {
      Object.defineProperty(Request.prototype, name, {
        get(this: Request) {
          return this.#rest?.[name as keyof typeof settings] ?? otherwise;
        },
      });
    }
  }

  constructor(input: unknown, options?: RequestOptions | null);
  constructor(input: typeof served, method: string, url: string, received: HeaderList, content: Content);
  constructor(input: unknown, second?: unknown, url?: string, received?: HeaderList, content?: Content) {
    const state = input === served ? undefined : Request.#stateOf(input, second ?? {});
    super(state ? state.content : (content as Content));
    this.#method = state ? state.method : (second as string);
    this.#url = state ? state.url : (url as string);
    this.#headers = state?.headers;
    this.#received = state ? undefined : received;
    this.#rest = state;
  }

  static #stateOf(input: unknown, options: RequestOptions): RequestState {
    if (input === trusted) return options as RequestState;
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
    const state = { ...(other ? other.#inherited() : {}), method, url, headers, content };
    for (const name of [...Object.keys(settings), "signal"]) {
      if (Reflect.get(options, name) !== undefined) Reflect.set(state, name, Reflect.get(options, name));
    }
    return state;
  }

  /** What a copy takes over. A served request's signal has to be made for that. */
  #inherited(): RequestRest | undefined {
    return this.#received ? { signal: this.signal } : this.#rest;
  }

  get method(): string {
    return this.#method;
  }

  get url(): string {
    return this.#url;
  }

  get headers(): Headers {
    this.#headers ??= adopt(this.#received as HeaderList);
    return this.#headers;
  }

  get signal(): AbortSignal {
    this.#rest ??= {};
    this.#rest.signal ??= signalOf(this.#received && clientOf(this.#received));
    return this.#rest.signal;
  }

  clone(): Request {
    const headers = new Headers(this.headers);
    return requestWith({ ...this.#inherited(), method: this.#method, url: this.#url, headers, content: share(this) });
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

/** The parts of a response that few have. */
interface ResponseRest {
  statusText?: string;
  type?: string;
  url?: string;
  redirected?: boolean;
}

interface ResponseState extends ResponseRest {
  status: number;
  headers: Headers;
  content: Content;
}

const redirections = [301, 302, 303, 307, 308];
const textHeaders = plainHeaders(undefined, textType) as HeaderList;

/** Uses up the Response that a server is to send, and delivers its parts. It passes over any other object. */
export let outgoing: (response: object) => void;

export class Response extends Body {
  #status: number;
  #list: HeaderList | undefined;
  #headers: Headers | undefined;
  #rest: ResponseRest | undefined;

  static {
    outgoing = (response) => {
      if (!(#status in response)) return;
      const status = response.#status;
      if (status === 0) throw new TypeError("Response.error() cannot be sent; give a status from 200 to 599");
      const headers = response.#headers ? listOf(response.#headers) : (response.#list as HeaderList);
      const body = take(response);
      if (isStream(body)) deliver(status, headers, null, body);
      else deliver(status, headers, body);
    };
  }

  constructor(body?: unknown, options?: ResponseOptions | null) {
    const isText = typeof body === "string";
    const state = body === trusted ? (options as ResponseState) : undefined;
    const read = isText || state ? undefined : contentFrom(body);
    const content = isText ? body : read ? read[0] : (state as ResponseState).content;
    super(content);
    this.#status = state ? state.status : 200;
    this.#headers = state?.headers;
    this.#rest = state;
    if (isText && !options) this.#list = textHeaders;
    else if (!state) this.#describe(content, read ? read[1] : textType, options);
  }

  /** Takes the status and the headers that a program gives. */
  #describe(content: Content, type: string | undefined, options?: ResponseOptions | null): void {
    const given = options?.status;
    const status = given === undefined || given === null ? 200 : Math.trunc(given);
    if (!(status >= 200 && status <= 599)) {
      throw new RangeError('init["status"] must be in the range of 200 to 599, inclusive.');
    }
    if (content !== null && (status === 204 || status === 205 || status === 304)) {
      throw new TypeError(`Response constructor: Invalid response status code ${status}`);
    }
    const statusText = `${options?.statusText ?? ""}`;
    if (statusText && /[^\t -~\x80-\xff]/.test(statusText)) throw new TypeError("Invalid statusText");
    const headers = options?.headers;
    this.#status = status;
    this.#rest = statusText ? { statusText } : undefined;
    this.#list = plainHeaders(headers, type);
    if (!this.#list) this.#headers = headersWith(headers, type);
  }

  static json(value: unknown, options?: ResponseOptions): Response {
    const text: string | undefined = JSON.stringify(value);
    if (text === undefined) throw new TypeError("Value is not JSON serializable");
    const response = new Response(text);
    response.#describe(text, "application/json", options);
    return response;
  }

  static redirect(url: unknown, status = 302): Response {
    if (!redirections.includes(status)) throw new RangeError(`Invalid status code ${status}`);
    const headers = lock(new Headers({ location: urls().absolute(url) }));
    return responseWith({ status, headers, content: null });
  }

  static error(): Response {
    return responseWith({ status: 0, headers: lock(new Headers()), content: null, type: "error" });
  }

  get status(): number {
    return this.#status;
  }

  get statusText(): string {
    return this.#rest?.statusText ?? "";
  }

  get ok(): boolean {
    return this.status >= 200 && this.status <= 299;
  }

  get headers(): Headers {
    this.#headers ??= adopt(this.#list as HeaderList);
    return this.#headers;
  }

  get type(): string {
    return this.#rest?.type ?? "default";
  }

  get url(): string {
    return this.#rest?.url ?? "";
  }

  get redirected(): boolean {
    return this.#rest?.redirected ?? false;
  }

  clone(): Response {
    const headers = lock(new Headers(this.headers), this.headers);
    return responseWith({ ...this.#rest, status: this.#status, headers, content: share(this) });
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
  new Request(served, method, url, headers, body && new Uint8Array(body));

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
