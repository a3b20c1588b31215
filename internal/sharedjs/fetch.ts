// What fetch does between its caller and a server: signals, redirects, and the form of the response.

interface Headers {
  get(name: string): string | null;
  delete(name: string): void;
}

interface Signal {
  readonly reason: unknown;
  throwIfAborted(): void;
  addEventListener(type: "abort", listener: () => void): void;
  removeEventListener(type: "abort", listener: () => void): void;
}

/** The types of one platform's classes. */
export interface Types {
  request: { method: string; url: string; headers: Headers; redirect: string; signal: Signal };
  response: { status: number; headers: Headers };
  content: unknown;
}

/** One request of a fetch, which makes another for each redirect. */
export interface Hop<T extends Types> {
  method: string;
  url: string;
  headers: T["request"]["headers"];
  content: T["content"] | null;
  signal: T["request"]["signal"];
}

/** What each platform does with its own classes. */
export interface Platform<T extends Types> {
  URL: new (input: string, base?: string) => { href: string; origin: string };
  copyHeaders(headers: T["request"]["headers"]): T["request"]["headers"];
  /** Uses up the body of a request, and gives it in a form that can be sent again. */
  contentOf(request: T["request"]): T["content"] | null | Promise<T["content"]>;
  requestFor(hop: Hop<T>): T["request"];
  isResponse(value: unknown): value is T["response"];
  /** Makes the caller's response, and leaves the server's usable. */
  received(response: T["response"], how: { url: string; redirected: boolean; hasBody: boolean }): T["response"];
  show(value: unknown): string;
}

export type Exchange<T extends Types> = (hop: Hop<T>) => Promise<T["response"]>;

const redirections = [301, 302, 303, 307, 308];
const maxRedirects = 20;

/** Where a mocked address without a host is, since code for a browser leaves that out. */
export const mockOrigin = "http://localhost/";

export const networkError = (cause: unknown): TypeError => new TypeError("fetch failed", { cause });

/** Answers each hop with the handler of mockFetch. `call` makes a remote call of `serve`. */
export function mockExchange<T extends Types>(
  platform: Platform<T>,
  handler: (request: T["request"]) => unknown,
  call: (serve: () => unknown, summary: string) => Promise<unknown>,
): Exchange<T> {
  return async (hop) => {
    const serve = () => handler(platform.requestFor(hop));
    const response = await call(serve, `${hop.method} ${hop.url}`).catch((error) => {
      throw error?.name === "RemoteError" ? networkError(error) : error;
    });
    if (platform.isResponse(response)) return response;
    throw new TypeError(`the handler of mockFetch must give a Response, not ${platform.show(response)}`);
  };
}

function redirect<T extends Types>(platform: Platform<T>, hop: Hop<T>, status: number, location: string): Hop<T> {
  const target = new platform.URL(location, hop.url);
  const next = { ...hop, url: target.href, headers: platform.copyHeaders(hop.headers) };
  if (status === 303 ? hop.method !== "HEAD" : status <= 302 && hop.method === "POST") {
    next.method = "GET";
    next.content = null;
    for (const part of ["type", "length", "encoding", "language", "location"]) next.headers.delete(`content-${part}`);
  }
  if (target.origin !== new platform.URL(hop.url).origin) {
    for (const name of ["authorization", "proxy-authorization", "cookie", "host"]) next.headers.delete(name);
  }
  return next;
}

async function follow<T extends Types>(platform: Platform<T>, exchange: Exchange<T>, request: T["request"]) {
  const { method, url, headers, signal } = request;
  const body = platform.contentOf(request);
  let hop: Hop<T> = { method, url, headers, signal, content: body instanceof Promise ? await body : body };
  for (let count = 0; count <= maxRedirects; count++) {
    signal.throwIfAborted();
    hop.url = hop.url.split("#")[0] as string;
    if (!/^https?:/.test(hop.url)) throw networkError(new Error("only http: and https: can be fetched"));
    const response = await exchange(hop);
    const { status } = response;
    if (status === 0) throw networkError(new Error("no reply"));
    const location = redirections.includes(status) && request.redirect !== "manual" && response.headers.get("location");
    if (!location) {
      return platform.received(response, { url: hop.url, redirected: count > 0, hasBody: method !== "HEAD" });
    }
    if (request.redirect === "error") throw networkError(new Error("redirect"));
    hop = redirect(platform, hop, status, location);
  }
  throw networkError(new Error("redirect count exceeded"));
}

/** Fetches the request that `make` gives. What that throws becomes a rejection. */
export function fetchThrough<T extends Types>(
  platform: Platform<T>,
  exchange: Exchange<T>,
  make: () => T["request"],
): Promise<T["response"]> {
  return new Promise((resolve, reject) => {
    const request = make();
    const abort = () => reject(request.signal.reason);
    request.signal.addEventListener("abort", abort);
    follow(platform, exchange, request)
      .then(resolve, reject)
      .then(() => request.signal.removeEventListener("abort", abort));
  });
}
