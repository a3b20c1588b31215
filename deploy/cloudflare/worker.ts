// The playground's API on Cloudflare Workers. The page is served beside it, as static assets.

import "../../bin/wasm_exec.js";
import wasm from "../../bin/hocket.wasm";
import { movingClock } from "./clock.ts";

/** What syumai/workers fills in as the Go program starts. */
interface Binding {
  handleRequest(request: Request): Promise<Response>;
}

/** Starts the Go program. Each request gets its own, since timers and streams may not outlive theirs. */
async function start(): Promise<Binding> {
  const go = new Go();
  const clock = movingClock(() => Date.now());
  go.importObject.gojs["runtime.nanotime1"] = (stackPointer) =>
    go.mem.setBigInt64((stackPointer >>> 0) + 8, BigInt(Math.round(clock() * 1000)) * 1000n, true);
  const { promise: serving, resolve: ready } = Promise.withResolvers<void>();
  const instance = new WebAssembly.Instance(wasm, { ...go.importObject, workers: { ready: () => ready() } });
  const binding = {};
  await Promise.race([serving, go.run(instance, { binding })]);
  return binding as Binding;
}

export default {
  async fetch(request: Request): Promise<Response> {
    const { origin, pathname } = new URL(request.url);
    if (!pathname.startsWith("/api/")) return new Response("there is no such page\n", { status: 404 });
    // The page asks which file `hocket play` was given.
    if (pathname === "/api/file") return new Response(null, { status: 204 });
    if ((request.headers.get("Origin") ?? origin) !== origin) {
      return new Response("the API answers only to its own page\n", { status: 403 });
    }
    return (await start()).handleRequest(request);
  },
};
