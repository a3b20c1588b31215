// Hocket's own connection to Redis.

import { once } from "node:events";
import { connect as connectPlain, isIP, type Socket } from "node:net";
import { connect as connectTLS } from "node:tls";
import { Inbox } from "../inbox.ts";
import { cannotOpen, fileParameter, patience, type Target } from "../opening.ts";
import { encode, type Frame, fromUTF8, isError, takeFrame, toUTF8 } from "./resp.ts";

export class Client {
  private readonly socket: Socket;
  private readonly waiting: { resolve(reply: Frame): void; reject(error: unknown): void }[] = [];
  private readonly inbox = new Inbox();
  private database = "0";
  private failure: unknown = new Error("Redis closed the connection");

  private constructor(socket: Socket) {
    this.socket = socket.setNoDelay();
    socket.on("data", (bytes) => this.read(bytes));
    socket.on("error", (error) => {
      this.failure = error;
    });
    socket.on("close", () => {
      for (const { reject } of this.waiting.splice(0)) reject(this.failure);
    });
  }

  static async connect(target: Target): Promise<Client> {
    let client: Client | undefined;
    try {
      const socket = dial(target);
      client = new Client(socket);
      socket.setTimeout(patience, () => socket.destroy(new Error("the server does not answer")));
      const credentials = [target.user, target.password].filter(Boolean).map(fromUTF8);
      await client.ask(target.password ? ["auth", ...credentials] : ["ping"]);
      socket.setTimeout(0);
      return client;
    } catch (error) {
      await client?.close();
      throw cannotOpen(target, error);
    }
  }

  private read(bytes: Buffer): void {
    this.inbox.add(bytes);
    try {
      for (let frame = takeFrame(this.inbox); frame; frame = takeFrame(this.inbox))
        this.waiting.shift()?.resolve(frame);
    } catch (error) {
      this.socket.destroy(error as Error);
    }
  }

  /** Rejects with the server's error. */
  async ask(command: readonly string[]): Promise<Frame> {
    if (this.socket.destroyed) throw this.failure;
    this.socket.write(encode(command));
    const reply = await new Promise<Frame>((resolve, reject) => this.waiting.push({ resolve, reject }));
    if (isError(reply)) throw new Error(`Redis refuses ${command[0]?.toUpperCase()}: ${toUTF8(reply.text ?? "")}`);
    return reply;
  }

  async askIn(database: string, command: readonly string[]): Promise<Frame> {
    const selected = database === this.database ? undefined : this.ask(["select", database]);
    this.database = database;
    const [, reply] = await Promise.all([selected, this.ask(command)]);
    return reply;
  }

  async close(): Promise<void> {
    if (!this.socket.destroyed) await once(this.socket.destroy(), "close");
  }
}

function dial(target: Target): Socket {
  const { host, port, path } = target.address;
  if (!target.secure) return path ? connectPlain(path) : connectPlain(port, host);
  return connectTLS({
    host,
    port,
    servername: isIP(host) ? undefined : host,
    ca: fileParameter(target, "ssl_ca_certs", "sslrootcert"),
    cert: fileParameter(target, "ssl_certfile", "sslcert"),
    key: fileParameter(target, "ssl_keyfile", "sslkey"),
    ...(target.parameters.get("ssl_cert_reqs") === "none" && { rejectUnauthorized: false }),
  });
}
