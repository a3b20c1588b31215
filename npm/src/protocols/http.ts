// HTTP/1.1. Hocket cannot tell what a request does on its server, so all requests to one server conflict.

import { Inbox } from "./inbox.ts";
import type { Conversation, Link, Piece, Request, Server } from "./protocol.ts";
import { wholeServer } from "./touches.ts";
import { isSecret, line, mask } from "./wording.ts";

export const httpServer = (): Server => ({
  multiplexed: false,
  follow: (link) => new HttpConversation(link),
  waits: async () => new Map(),
  close: async () => {},
});

const longestHead = 1 << 20;
/** How many bytes of a body are kept for the story. */
const previewed = 2000;

/** A request or a response, read as its bytes come. */
class Message {
  readonly startLine: string;
  private readonly headers = new Map<string, string>();
  private part: "data" | "size" | "trailer" | "over" = "over";
  private chunked = false;
  /** The bytes left of the body, or of a chunk with its line break. */
  private left = 0;
  private preview = Buffer.alloc(0);

  constructor(head: Buffer) {
    const [startLine = "", ...fields] = head.toString("latin1").trim().split("\r\n");
    this.startLine = startLine;
    for (const field of fields) {
      const colon = field.indexOf(":");
      this.headers.set(field.slice(0, colon).toLowerCase(), field.slice(colon + 1).trim());
    }
  }

  header(name: string): string {
    return this.headers.get(name) ?? "";
  }

  /** `otherwise` is the length of a body that no header announces. */
  expectBody(otherwise: number): void {
    this.chunked = /chunked$/i.test(this.header("transfer-encoding"));
    this.left = Number(this.header("content-length") || otherwise);
    if (!(this.left >= 0)) throw new Error("an HTTP message has a Content-Length that is no length");
    if (this.chunked) this.part = "size";
    else if (this.left > 0) this.part = "data";
  }

  get whole(): boolean {
    return this.part === "over";
  }

  /** Moves what has come of the body from the inbox to `parts`. */
  readBody(inbox: Inbox, parts: Buffer[]): void {
    while (!this.whole && inbox.length > 0) {
      const bytes = this.part === "data" ? this.readData(inbox) : this.readLine(inbox);
      if (!bytes) return;
      parts.push(bytes);
    }
  }

  private readData(inbox: Inbox): Buffer {
    const bytes = inbox.take(Math.min(this.left, inbox.length));
    const content = Math.min(this.left - (this.chunked ? 2 : 0), previewed - this.preview.length);
    if (content > 0) this.preview = Buffer.concat([this.preview, bytes.subarray(0, content)]);
    this.left -= bytes.length;
    if (this.left === 0) this.part = this.chunked ? "size" : "over";
    return bytes;
  }

  private readLine(inbox: Inbox): Buffer | undefined {
    const end = inbox.bytes.indexOf("\r\n");
    if (end < 0) return undefined;
    const bytes = inbox.take(end + 2);
    if (this.part === "trailer") {
      if (end === 0) this.part = "over";
      return bytes;
    }
    const size = Number.parseInt(bytes.toString("latin1"), 16);
    if (!(size >= 0)) throw new Error("an HTTP message has a chunk without a size");
    this.left = size + 2;
    this.part = size > 0 ? "data" : "trailer";
    return bytes;
  }

  /** Only JSON and forms, whose secrets can be told by name, and a response's plain text. */
  showBody(types: RegExp): string {
    const readable = !this.header("content-encoding") && types.test(this.header("content-type"));
    return readable ? this.preview.toString() : "";
  }
}

function takeHead(inbox: Inbox): Buffer | undefined {
  const end = inbox.bytes.indexOf("\r\n\r\n");
  if (end < 0 && inbox.length > longestHead) throw new Error("an HTTP message has more than 1 MB of headers");
  return end < 0 ? undefined : inbox.take(end + 4);
}

function checkRequest({ startLine }: Message, upgrade: string): void {
  const cure = "wrap that call in remote()";
  if (startLine.startsWith("PRI * HTTP/2")) throw new Error(`Hocket cannot follow HTTP/2; use HTTP/1.1, or ${cure}`);
  if (startLine.startsWith("CONNECT ")) throw new Error(`Hocket cannot follow an HTTP CONNECT tunnel; ${cure}`);
  if (upgrade) throw new Error(`Hocket cannot follow an HTTP upgrade to ${line(upgrade)}; ${cure}`);
}

function describeRequest(message: Message): string {
  const [method, target = ""] = message.startLine.split(" ");
  const hideParameter = (all: string, name: string) =>
    isSecret(name) || /^(key|auth|sig|jwt)$|signature/i.test(name) ? `${name}=${mask}` : all;
  const path = target.replace(/(?<=[?&])([^=&]+)=[^&]*/g, hideParameter);
  return line(`${method} ${path} ${message.showBody(/json|x-www-form-urlencoded/)}`);
}

function describeResponse(message: Message): string {
  const status = message.startLine.replace(/^\S+ /, "");
  const body = message.showBody(/json|^text\/plain|^$/);
  return line(status.endsWith(body) ? status : `${status} ${body}`);
}

class HttpConversation implements Conversation {
  readonly expectsServer = false;
  readonly inTransaction = false;
  private readonly link: Link;
  private readonly fromClient = new Inbox();
  private readonly fromServer = new Inbox();
  private outgoing: Message | undefined;
  private gathered: Buffer[] = [];
  private incoming: Message | undefined;
  private readonly unanswered: Request[] = [];
  /** Heads that wait for `100 Continue`. The body that follows is a request of its own. */
  private readonly asksToContinue = new WeakSet<Request>();

  constructor(link: Link) {
    this.link = link;
  }

  cutRequests(bytes: Buffer): Request[] {
    this.fromClient.add(bytes);
    const requests: Request[] = [];
    while (this.fromClient.length > 0) {
      const begins = !this.outgoing;
      const message = this.outgoing ?? this.beginRequest();
      if (!message) break;
      message.readBody(this.fromClient, this.gathered);
      const pauses = begins && !message.whole && /^100-continue$/i.test(message.header("expect"));
      this.outgoing = message.whole ? undefined : message;
      if (!message.whole && !pauses) break;
      const request: Request = {
        bytes: Buffer.concat(this.gathered.splice(0)),
        plumbing: false,
        answered: true,
        verb: message.startLine.split(" ", 1)[0] ?? "",
        describe: () => describeRequest(message),
        touches: () => wholeServer,
      };
      if (pauses) this.asksToContinue.add(request);
      requests.push(request);
    }
    return requests;
  }

  private beginRequest(): Message | undefined {
    if (!/^[A-Z-]+( |$)/.test(this.fromClient.bytes.toString("latin1", 0, 20))) {
      throw new Error("what the client sends is not HTTP; check the scheme in services, or wrap the call in remote()");
    }
    const head = takeHead(this.fromClient);
    if (!head) return undefined;
    const message = new Message(head);
    checkRequest(message, message.header("upgrade"));
    message.expectBody(0);
    this.gathered = [head];
    return message;
  }

  cutReplies(bytes: Buffer): Piece[] {
    this.fromServer.add(bytes);
    const pieces: Piece[] = [];
    while (this.fromServer.length > 0) {
      const request = this.unanswered[0];
      const parts: Buffer[] = [];
      const message = this.incoming ?? this.beginResponse(request, parts);
      if (!message) break;
      message.readBody(this.fromServer, parts);
      this.incoming = message.whole ? undefined : message;
      if (parts.length === 0) break;
      const status = statusOf(message);
      const final = status >= 200 || (status === 100 && request !== undefined && this.asksToContinue.has(request));
      const last = message.whole && final && request !== undefined;
      if (last) this.unanswered.shift();
      pieces.push({ bytes: Buffer.concat(parts), request, last, describe: () => describeResponse(message) });
    }
    return pieces;
  }

  private beginResponse(request: Request | undefined, parts: Buffer[]): Message | undefined {
    if (!"HTTP/1.".startsWith(this.fromServer.bytes.toString("latin1", 0, 7))) {
      throw new Error("the server does not answer in HTTP/1.1; check its scheme and port in services");
    }
    const head = takeHead(this.fromServer);
    if (!head) return undefined;
    const message = new Message(head);
    const status = statusOf(message);
    const bodiless = status < 200 || status === 204 || status === 304 || request?.verb === "HEAD";
    // With no length, the body ends when the server closes the connection.
    if (!bodiless) message.expectBody(Infinity);
    parts.push(head);
    return message;
  }

  prepare(): undefined {}

  send(request: Request): undefined {
    this.unanswered.push(request);
    this.link.write(request.bytes);
  }

  closed(): void {}
}

const statusOf = (response: Message) => Number(response.startLine.split(" ", 2)[1]);
