// A plain static host for tests and benchmarks: a folder under a sub-path, with netlify.toml's policy.

import { readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));

const policy = /Content-Security-Policy = "(.*)"/.exec(readFileSync(join(root, "netlify.toml"), "utf8"))[1];
const types = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml" };
const base = "/course/hocket/";

export const isEngine = (path) => /engine-\w+\.bin$/.test(path);

/**
 * Serves dist/; with `brotli`, NAME.br in place of NAME. `host.read` may be replaced, to change or withhold files; an
 * error with `hangUp` drops the connection.
 */
export async function startHost({ brotli = false } = {}) {
  const host = { read: (path) => readFile(join(root, "dist", path)) };
  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url, "http://host");
    const path = pathname.replace(/\/$/, "/index.html").slice(base.length);
    try {
      if (!pathname.startsWith(base)) throw new Error("outside the site");
      const packed = brotli && (await host.read(`${path}.br`).catch(() => undefined));
      const content = packed || (await host.read(path));
      if (packed) response.setHeader("Content-Encoding", "br");
      response.setHeader("Content-Security-Policy", policy);
      response.setHeader("Content-Type", types[extname(path)] ?? "application/octet-stream");
      response.end(content);
    } catch (error) {
      if (error.hangUp) response.destroy();
      else response.writeHead(404).end();
    }
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  host.url = `http://127.0.0.1:${server.address().port}${base}`;
  host.close = () => {
    server.close();
    server.closeAllConnections();
  };
  return host;
}
