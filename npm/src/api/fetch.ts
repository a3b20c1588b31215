// mockFetch, with Node's own Request and Response.

import { fetchThrough, mockExchange, mockOrigin, type Platform } from "../../../internal/sharedjs/fetch.ts";
import type * as api from "../../hocket.d.ts";
import { scopeFor } from "../run/scope.ts";
import { show } from "../text/words.ts";
import { callable, check, checkOptions } from "./options.ts";
import { rules, sender } from "./remote.ts";

function refuseChange(): never {
  throw new TypeError("immutable");
}

/** Gives a response, and its clones, what only Node's own fetch can set. */
function asFetched(response: Response, url: string, redirected: boolean): Response {
  const refused = { value: refuseChange };
  Object.defineProperties(response.headers, { set: refused, append: refused, delete: refused });
  return Object.defineProperties(response, {
    url: { value: url },
    redirected: { value: redirected },
    type: { value: "basic" },
    clone: { value: () => asFetched(Response.prototype.clone.call(response), url, redirected) },
  });
}

/** What is left of each body that has been sent, since a handler may give the same response again. */
const rests = new WeakMap<Response, ReadableStream>();

/** In early releases of Node 20, clone() sends the body through a MessagePort, which is real I/O. */
function bodyOf(response: Response): ReadableStream | null {
  const whole = rests.get(response) ?? response.body;
  if (!whole) return null;
  const [sent, rest] = whole.tee();
  rests.set(response, rest);
  return sent;
}

const platform: Platform<{ request: Request; response: Response; content: ArrayBuffer }> = {
  URL,
  copyHeaders: (headers) => new Headers(headers),
  contentOf: (request) => request.body && request.arrayBuffer(),
  requestFor: ({ url, method, headers, content, signal }) =>
    new Request(url, { method, headers, body: content, signal }),
  isResponse: (value) => value instanceof Response,
  received: (response, { url, redirected, hasBody }) =>
    asFetched(new Response(hasBody ? bodyOf(response) : null, response), url, redirected),
  show,
};

export const mockFetch: typeof api.mockFetch = (handler, options = {}) => {
  check("mockFetch", "handler", handler, callable);
  checkOptions("mockFetch", options, rules);
  const { run } = scopeFor("mockFetch()");
  const service = { name: options.name ?? "fetch", options: { ...options }, run };
  const exchange = mockExchange(platform, handler, (serve, summary) =>
    sender(service)(service.name, serve, [summary], (response) => response),
  );
  run.fetch = (input, init) =>
    fetchThrough(platform, exchange, () => {
      return new Request(input instanceof Request ? input : new URL(input, mockOrigin), init);
    });
};
