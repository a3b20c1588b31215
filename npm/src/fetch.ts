// mockFetch, with Node's own Request and Response.

import type * as api from "../hocket.d.ts";
import { callable, check, checkOptions } from "./options.ts";
import { rules, send } from "./remote.ts";
import { scopeFor } from "./scope.ts";
import { isError } from "./words.ts";

const maxRedirects = 20;
const failed = (cause: unknown) => new TypeError("fetch failed", { cause });

export const mockFetch: typeof api.mockFetch = (handler, options = {}) => {
  check("mockFetch", "handler", handler, callable);
  checkOptions("mockFetch", options, rules);
  const { run } = scopeFor("mockFetch()");
  const service = { name: options.name ?? "fetch", options: { ...options }, run };

  async function exchange(request: Request): Promise<Response> {
    const serve = handler.bind(undefined, request.clone());
    const response = await send(service, service.name, serve, () => [`'${request.method} ${request.url}'`]).catch(
      (error) => {
        throw isError(error) && error.name === "RemoteError" ? failed(error) : error;
      },
    );
    check("mockFetch", "what the handler gives", response, ["a Response", (value) => value instanceof Response]);
    return response as Response;
  }

  async function follow(request: Request, signal: AbortSignal | null | undefined): Promise<Response> {
    for (let count = 0; count <= maxRedirects; count++) {
      signal?.throwIfAborted();
      const response = await exchange(request);
      const moved = [301, 302, 303, 307, 308].includes(response.status) && request.redirect !== "manual";
      const location = moved && response.headers.get("location");
      if (response.status === 0 || (location && request.redirect === "error")) {
        throw failed(new Error(location ? "redirect" : "no reply"));
      } else if (!location) {
        return Object.defineProperties(response.clone(), {
          url: { value: request.url },
          redirected: { value: count > 0 },
        });
      }
      request = await redirected(request, response.status, new URL(location, request.url));
    }
    throw failed(new Error("redirect count exceeded"));
  }

  run.fetch = (input, init) =>
    new Promise((resolve, reject) => {
      // Code for a browser leaves out the host.
      const request = new Request(typeof input === "string" ? new URL(input, "http://localhost") : input, init);
      const signal = init?.signal ?? (input as Request).signal;
      const abort = () => reject(signal?.reason);
      signal?.addEventListener("abort", abort);
      follow(request, signal)
        .then(resolve, reject)
        .then(() => signal?.removeEventListener("abort", abort));
    });
};

async function redirected(request: Request, status: number, url: URL): Promise<Request> {
  const asGet = status === 303 ? request.method !== "HEAD" : status <= 302 && request.method === "POST";
  const headers = new Headers(request.headers);
  if (asGet) for (const name of ["content-type", "content-length"]) headers.delete(name);
  if (url.origin !== new URL(request.url).origin) for (const name of ["authorization", "cookie"]) headers.delete(name);
  const body = !asGet && request.body ? await request.arrayBuffer() : null;
  return new Request(url, { method: asGet ? "GET" : request.method, headers, body });
}
