import { checkFetch, exchange, inspect } from "host";
import { share, take, type Whole, whole } from "./body";
import { adopt, Headers, listOf } from "./headers";
import { Request, type RequestOptions, Response, redirections, requestWith, responseWith } from "./http";
import { absolute, URL } from "./url";

type Send = Parameters<typeof import("./remote").remote>[2];

/** One request of a fetch, which makes another for each redirect. */
interface Hop {
  method: string;
  url: string;
  headers: Headers;
  content: Whole | null;
  signal: Request["signal"];
}

const failed = (cause: unknown): TypeError => new TypeError("fetch failed", { cause });

let mocked: ((hop: Hop) => Promise<Response>) | undefined;

export function mock(handler: (request: Request) => unknown, name: string, send: Send): void {
  mocked = async (hop) => {
    const serve = () => handler(requestWith({ ...hop, headers: new Headers(hop.headers) }));
    const response = await send(name, serve, undefined, [`${hop.method} ${hop.url}`]).catch((error) => {
      throw error?.name === "RemoteError" ? failed(error) : error;
    });
    if (response instanceof Response) return response;
    throw new TypeError(`the handler of mockFetch must give a Response, not ${inspect(response)}`);
  };
}

async function real({ method, url, headers, content, signal }: Hop): Promise<Response> {
  const [reply, abort] = exchange(method, url, listOf(headers), content);
  signal.addEventListener("abort", abort);
  try {
    const { status, statusText, headers, body } = await reply;
    return responseWith({ status, statusText, headers: adopt(headers), content: body && new Uint8Array(body) });
  } catch (error) {
    throw (error as Error).name === "Cancelled" ? error : failed(error);
  } finally {
    signal.removeEventListener("abort", abort);
    abort();
  }
}

function redirected(hop: Hop, status: number, location: string): Hop {
  const next = { ...hop, url: absolute(location, hop.url), headers: new Headers(hop.headers) };
  if (status === 303 ? hop.method !== "HEAD" : status <= 302 && hop.method === "POST") {
    [next.method, next.content] = ["GET", null];
    for (const part of ["type", "length", "encoding", "language", "location"]) next.headers.delete(`content-${part}`);
  }
  if (new URL(next.url).origin !== new URL(hop.url).origin) {
    for (const name of ["authorization", "proxy-authorization", "cookie", "host"]) next.headers.delete(name);
  }
  return next;
}

const maxRedirects = 20;

async function follow(request: Request): Promise<Response> {
  const { method, url, headers, signal, redirect } = request;
  const body = whole(take(request));
  let hop: Hop = { method, url, headers, signal, content: body instanceof Promise ? await body : body };
  for (let count = 0; count <= maxRedirects; count++) {
    signal.throwIfAborted();
    hop.url = hop.url.split("#")[0] as string;
    if (!/^https?:/.test(hop.url)) throw failed(new Error("only http: and https: can be fetched"));
    const response = await (mocked ?? real)(hop);
    const { status, statusText } = response;
    const location = redirections.includes(status) && redirect !== "manual" && response.headers.get("location");
    if (status === 0 || (location && redirect === "error")) throw failed(new Error(status ? "redirect" : "no reply"));
    if (!location) {
      const [headers, content] = [new Headers(response.headers), method === "HEAD" ? null : share(response)];
      return responseWith({ status, statusText, headers, content, type: "basic", url: hop.url, redirected: count > 0 });
    }
    hop = redirected(hop, status, location);
  }
  throw failed(new Error("redirect count exceeded"));
}

export function fetch(input: unknown, options?: RequestOptions): Promise<Response> {
  if (!mocked) checkFetch(input instanceof Request ? input.url : `${input}`);
  return new Promise((resolve, reject) => {
    // Code for a browser leaves out the host.
    const target = mocked && !(input instanceof Request) ? absolute(input, "http://localhost/") : input;
    const request = new Request(target, options);
    if (Reflect.get(request, "integrity")) throw new TypeError("fetch: the option integrity is not supported");
    const abort = () => reject(request.signal.reason);
    request.signal.addEventListener("abort", abort);
    follow(request)
      .then(resolve, reject)
      .then(() => request.signal.removeEventListener("abort", abort));
  });
}
