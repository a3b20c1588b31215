// The servers that the body may reach: those of the option `services`, and those that listen in this process.

import { lookup } from "node:dns/promises";
import { Server as HttpServer } from "node:http";
import type { Server as NetServer } from "node:net";
import { resolve } from "node:path";
import { Server as TlsServer } from "node:tls";
import type { ExploreOptions } from "../../hocket.d.ts";
import { httpServer, parseEndpoint } from "../protocols/index.ts";
import type { Address } from "../protocols/protocol.ts";
import { mainGlobal } from "../run/context.ts";
import type { Site } from "./connection.ts";

/** A real call answers within so many virtual milliseconds, unless `within` says otherwise. */
export const defaultWithin = 100;

interface Listed {
  readonly site: Site;
  readonly address: Address;
  /** Its host's names and numbers. */
  readonly hosts: Set<string>;
}

/** As Node's diagnostic report lists it. */
interface Handle {
  type: string;
  is_referenced: boolean;
  localEndpoint?: { port: number } | null;
  remoteEndpoint?: object | null;
}

const speaksHttp = (server: unknown): server is NetServer =>
  server instanceof HttpServer || (server instanceof TlsServer && "httpAllowHalfOpen" in server);

const isLoopback = (host: string) => /^(localhost|127(\.\d+){3}|::1?|0\.0\.0\.0)$/.test(host);
const plain = (host: string) => host.toLowerCase().replace(/^::ffff:(?=\d+\.)/, "");

/** Node's sockets and servers that keep the process alive. */
export const activeHandles = () =>
  (mainGlobal.process as unknown as { _getActiveHandles(): unknown[] })._getActiveHandles();

export class Sites {
  readonly local: Site;
  private readonly listed: Listed[] = [];
  private readonly listening = new Set<NetServer>();
  private reported: Handle[] | undefined;
  private readonly options: ExploreOptions<unknown>;

  constructor(options: ExploreOptions<unknown>) {
    this.options = options;
    const service = {
      id: "local",
      name: "this process",
      protocol: "http",
      within: options.within ?? defaultWithin,
      fails: 0,
    };
    this.local = { service, server: httpServer(), local: true, waitUnannounced: new Set() };
    for (const server of activeHandles().filter(speaksHttp)) this.listening.add(server);
  }

  get all(): Site[] {
    return this.listed.map(({ site }) => site);
  }

  /** Connects to each listed server. It rejects if one cannot be used. */
  async open(): Promise<void> {
    const { options } = this;
    const entries = (options.services ?? []).map((entry) =>
      typeof entry === "object" && entry && "url" in entry ? entry : { url: entry },
    );
    const endpoints = entries.map(({ url }) => parseEndpoint(url as string));
    for (const [i, { kind, address, shown, open }] of endpoints.entries()) {
      // One server's databases share its locks and its connections' numbers.
      if (this.findListed(address)) continue;
      const { within = options.within ?? defaultWithin, fails = options.fails ?? 0 } = entries[i] as ExploreOptions;
      const service = { id: String(i), name: shown, protocol: kind, within, fails };
      const hosts = new Set([plain(address.host)]);
      const site = { service, server: await open(), local: false, waitUnannounced: new Set<string>() };
      this.listed.push({ site, address, hosts });
      const found = address.path ? [] : await lookup(address.host, { all: true }).catch(() => []);
      for (const { address } of found) hosts.add(address);
    }
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.all.map(({ server }) => server.close()));
  }

  /** Is told of each server that begins to listen. */
  listens(server: unknown): void {
    if (!speaksHttp(server)) return;
    this.listening.add(server);
    server.once("close", () => this.listening.delete(server));
  }

  find(address: Address): Site | undefined {
    const listed = this.findListed(address);
    if (!this.isLocal(address)) return listed ?? (this.isUnreferenced(address) ? this.local : undefined);
    return listed ? { ...listed, local: true } : this.local;
  }

  /** An open Unix socket does not say where it leads, so only a single one that is listed can be told. */
  get onlyUnixSocket(): Site | undefined {
    const [only, other] = this.listed.filter(({ address }) => address.path);
    return other ? undefined : only?.site;
  }

  private findListed({ host, port, path }: Address): Site | undefined {
    const matches = ({ address, hosts }: Listed) => {
      if (path || address.path) return resolve(path ?? "") === resolve(address.path ?? "");
      return (
        port === address.port && (hosts.has(plain(host)) || (isLoopback(plain(host)) && [...hosts].some(isLoopback)))
      );
    };
    return this.listed.find(matches)?.site;
  }

  /** A server that was unref'd before the search shows only in Node's diagnostic report, which is slow to make. */
  private isUnreferenced({ host, port, path }: Address): boolean {
    if (path || !isLoopback(plain(host))) return false;
    this.reported ??= (mainGlobal.process.report.getReport() as { libuv: Handle[] }).libuv;
    return this.reported.some(
      (handle) =>
        handle.type === "tcp" && !handle.is_referenced && !handle.remoteEndpoint && handle.localEndpoint?.port === port,
    );
  }

  private isLocal({ host, port, path }: Address): boolean {
    return [...this.listening].some((server) => {
      const bound = server.address();
      if (typeof bound === "string") return path !== undefined && resolve(bound) === resolve(path);
      return bound?.port === port && (isLoopback(plain(host)) || plain(host) === bound.address);
    });
  }
}
