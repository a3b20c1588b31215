// Reads the entries of the option `services`. The code of a database's protocol is loaded when its server is opened.

import { httpServer } from "./http.ts";
import type { Target } from "./opening.ts";
import type { Address, Endpoint, Server } from "./protocol.ts";

export { httpServer };

const kinds = {
  postgres: { port: 5432, open: async (target: Target) => (await import("./postgres/server.ts")).open(target) },
  mysql: { port: 3306, open: async (target: Target) => (await import("./mysql/server.ts")).open(target) },
  redis: { port: 6379, open: async (target: Target) => (await import("./redis/server.ts")).open(target) },
  http: { port: 80, open: async (): Promise<Server> => httpServer() },
};

const schemes: Record<string, keyof typeof kinds> = {
  postgres: "postgres",
  postgresql: "postgres",
  socket: "postgres",
  mysql: "mysql",
  mysql2: "mysql",
  mariadb: "mysql",
  redis: "redis",
  rediss: "redis",
  valkey: "redis",
  valkeys: "redis",
  unix: "redis",
  "redis+unix": "redis",
  http: "http",
  https: "http",
  "http+unix": "http",
};

const expected =
  "write an address that begins with postgres://, mysql://, mariadb://, redis://, rediss:// or http(s)://";

/** Throws a TypeError for what it does not know. The error never quotes the entry, which may hold a password. */
export function parseEndpoint(entry: string): Endpoint {
  if (typeof entry !== "string" || entry.trim() === "") {
    const what = typeof entry === "string" ? "empty" : entry == null ? String(entry) : `of type ${typeof entry}`;
    throw new TypeError(`an entry of services is ${what}; if it comes from an environment variable, set that`);
  }
  const scheme = /^([a-z][a-z\d+.-]*):\//i.exec(entry.trim())?.[1]?.toLowerCase();
  if (!scheme) throw new TypeError(`an entry of services has no scheme; ${expected}`);
  const kind = Object.hasOwn(schemes, scheme) ? schemes[scheme] : undefined;
  if (!kind) throw new TypeError(`Hocket cannot follow ${scheme}://; in services, ${expected}`);
  const target = readTarget(entry.trim(), scheme, kind);
  return { kind, address: target.address, shown: target.shown, open: () => kinds[kind].open(target) };
}

function readTarget(entry: string, scheme: string, kind: keyof typeof kinds): Target {
  try {
    // A URL may not have a user and no host, as in postgres://me@/shop?host=/tmp, but the drivers allow it.
    const hostless = /^[^/]*\/\/[^/]*@\//.test(entry);
    const url = new URL(hostless ? entry.replace("@/", "@localhost/") : entry);
    // The rest of a password that was cut at a bare /, ? or # would be shown as the path, or its start as the port.
    if (
      kind !== "http" &&
      !url.password &&
      /@/.test(url.pathname + url.hash + (url.username ? "" : url.search.split("=")[0]))
    )
      throw new URIError();
    const parameters = url.searchParams;
    const pathname = decodeURIComponent(url.pathname);
    const pathIsSocket = /^(socket|unix|redis\+unix)$/.test(scheme);
    const database = pathIsSocket ? (parameters.get("db") ?? "") : pathname.slice(1);
    const address = readAddress(url, kind, pathIsSocket ? pathname : undefined);
    const user = parameters.get("user") ?? decodeURIComponent(url.username);
    const place = address.path ?? `${address.host.includes(":") ? `[${address.host}]` : address.host}:${address.port}`;
    const shown = kind === "http" ? place : `${user && `${user}@`}${place}${database && `/${database}`}`;
    const password = parameters.get("password") ?? decodeURIComponent(url.password);
    const secure = /^(https|rediss|valkeys)$/.test(scheme);
    return { address, shown: `${scheme}://${shown}`, user, password, database, secure, parameters };
  } catch {
    throw new TypeError(
      `the ${scheme}:// entry of services is no valid URL; it takes one host, and a password's / ? # % are percent-encoded`,
    );
  }
}

function readAddress(url: URL, kind: keyof typeof kinds, socket: string | undefined): Address {
  const parameter = (name: string) => (kind === "http" ? null : url.searchParams.get(name));
  const fallback = (name: string) => (kind === "postgres" ? process.env[name] : undefined);
  const named = decodeURIComponent(url.hostname).replace(/^\[(.*)\]$/, "$1");
  const host = socket ?? (parameter("host") || named || fallback("PGHOST") || "localhost");
  const usual = url.protocol === "https:" ? 443 : kinds[kind].port;
  const port = Number(parameter("port") || url.port || fallback("PGPORT") || usual);
  if (host.includes(",") || !Number.isInteger(port)) throw new URIError();
  const path = parameter("socketPath") ?? parameter("socket") ?? parameter("path") ?? (host[0] === "/" ? host : null);
  if (path === null) return { host, port };
  const isFolder = kind === "postgres" && !/\.s\.PGSQL\.\d+$/.test(path);
  return { host: "localhost", port, path: isFolder ? `${path.replace(/\/$/, "")}/.s.PGSQL.${port}` : path };
}
