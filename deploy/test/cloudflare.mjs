// Bundles the Worker as `wrangler deploy` would, and runs it in miniflare.

import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { Miniflare } from "miniflare";
import { unstable_getMiniflareWorkerOptions } from "wrangler";

const deploy = fileURLToPath(new URL("..", import.meta.url));
const bundle = mkdtempSync(join(tmpdir(), "hocket-worker-"));
const started = [];

after(async () => {
  await Promise.all(started.map((miniflare) => miniflare.dispose()));
  rmSync(bundle, { recursive: true });
});

// Wrangler looks for a newer release of itself at every start. This keeps that off the network.
const registry = createServer((_, response) => response.writeHead(404).end()).listen(0, "127.0.0.1");
await once(registry, "listening");
const env = {
  PATH: process.env.PATH,
  HOME: bundle,
  WRANGLER_SEND_METRICS: "false",
  npm_registry: `http://127.0.0.1:${registry.address().port}/`,
};
const dryRun = ["deploy", "--dry-run", "--outdir", bundle];
export const { stdout: report } = await promisify(execFile)(join(deploy, "node_modules/.bin/wrangler"), dryRun, {
  cwd: deploy,
  env,
}).finally(() => registry.close());

/** Starts the Worker, with `prelude` run before its code, and gives its address. */
export async function startWorker(prelude = "") {
  const script = join(bundle, "worker.js");
  const wasm = readdirSync(bundle).find((name) => name.endsWith(".wasm"));
  const miniflare = new Miniflare({
    ...unstable_getMiniflareWorkerOptions(join(deploy, "wrangler.toml")).workerOptions,
    cf: false,
    host: "127.0.0.1",
    port: 0,
    modulesRoot: bundle,
    modules: [
      { type: "ESModule", path: script, contents: prelude + readFileSync(script, "utf8") },
      { type: "CompiledWasm", path: join(bundle, wasm) },
    ],
  });
  started.push(miniflare);
  return miniflare.ready;
}
