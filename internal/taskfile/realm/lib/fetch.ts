// fetch, on the realm's classes.
import { checkFetch, exchange, inspect } from "host";
import {
  type Exchange,
  fetchThrough,
  type Hop,
  mockExchange,
  mockOrigin,
  networkError,
  type Platform,
} from "../../../sharedjs/fetch";
import type { Send } from "../../../sharedjs/remote";
import { share, take, type Whole, whole } from "./body";
import { adopt, Headers, listOf, lock } from "./headers";
import { Request, type RequestOptions, Response, requestWith, responseWith } from "./http";
import { absolute, URL } from "./url";

type Types = { request: Request; response: Response; content: Whole };

const platform: Platform<Types> = {
  URL,
  copyHeaders: (headers) => new Headers(headers),
  contentOf: (request) => whole(take(request)),
  requestFor: (hop) => requestWith({ ...hop, headers: new Headers(hop.headers) }),
  isResponse: (value) => value instanceof Response,
  received(response, { url, redirected, hasBody }) {
    const { status, statusText } = response;
    const [headers, content] = [lock(new Headers(response.headers)), hasBody ? share(response) : null];
    return responseWith({ status, statusText, headers, content, type: "basic", url, redirected });
  },
  show: inspect,
};

let mocked: Exchange<Types> | undefined;

export function mock(handler: (request: Request) => unknown, name: string, send: Send): void {
  mocked = mockExchange(platform, handler, (serve, summary) => send(name, serve, [summary], (response) => response));
}

async function real({ method, url, headers, content, signal }: Hop<Types>): Promise<Response> {
  const [reply, abort] = exchange(method, url, listOf(headers), content);
  signal.addEventListener("abort", abort);
  try {
    const { status, statusText, headers, body } = await reply;
    return responseWith({ status, statusText, headers: adopt(headers), content: body && new Uint8Array(body) });
  } catch (error) {
    throw (error as Error).name === "Cancelled" ? error : networkError(error);
  } finally {
    signal.removeEventListener("abort", abort);
    abort();
  }
}

export function fetch(input: unknown, options?: RequestOptions): Promise<Response> {
  if (!mocked) checkFetch(input instanceof Request ? input.url : `${input}`);
  return fetchThrough(platform, mocked ?? real, () => {
    const request = new Request(mocked && !(input instanceof Request) ? absolute(input, mockOrigin) : input, options);
    if (Reflect.get(request, "integrity")) throw new TypeError("fetch: the option integrity is not supported");
    return request;
  });
}
