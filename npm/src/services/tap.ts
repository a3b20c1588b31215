// Stands between a socket and its driver, above TLS.

import { Socket } from "node:net";
import { TLSSocket } from "node:tls";
import { Patches } from "../node/patches.ts";
import { asHocket } from "./lineage.ts";

export type WriteCallback = (error?: Error | null) => void;

/** The parts of Node's socket that a tap needs. */
export interface Internals extends Socket {
  _handle: { reading?: boolean; bytesWritten: number; fd?: number } | null;
  connecting: boolean;
  _secureEstablished?: boolean;
  encrypted?: boolean;
  server?: unknown;
  _writeGeneric(many: boolean, data: unknown, encoding: string, done: WriteCallback): void;
}

const { _writeGeneric: send } = Socket.prototype as Internals;

/** The bytes of one call of `_writeGeneric`. */
export function bytesOf(many: boolean, data: unknown, encoding: string): Buffer {
  const one = (chunk: unknown, encoding: string) =>
    typeof chunk === "string" ? Buffer.from(chunk, encoding as BufferEncoding) : Buffer.from(chunk as Uint8Array);
  if (!many) return one(data, encoding);
  return Buffer.concat((data as { chunk: unknown; encoding: string }[]).map((part) => one(part.chunk, part.encoding)));
}

/** Of a socket that was upgraded to TLS, Node lists the plain one. This finds the one that its driver uses. */
export function outermost(socket: Internals): Internals | undefined {
  if (socket.encrypted || !Object.getOwnPropertyDescriptor(socket._handle ?? {}, "reading")?.get) return socket;
  // Only the listener that passes errors up knows it.
  const passUp = socket.listeners("error").find((listener) => String(listener).includes("this._emitTLSError"));
  const patches = new Patches();
  let secure: Internals | undefined;
  patches.set(TLSSocket.prototype, "_emitTLSError", function (this: Internals) {
    secure = this;
  });
  passUp?.();
  patches.restore();
  return secure;
}

type OnRead = (length: number, buffer: Buffer) => unknown;

export class Tap {
  readonly socket: Internals;
  private readonly unsent: Buffer[] = [];
  private writing = false;
  private readonly push: Socket["push"];
  /** A socket that was opened with `onread` gives its bytes to that, and not to its stream. */
  private readonly onRead: [key: symbol, callback: OnRead] | undefined;

  /** receive gets what the server sends, and null at its end. */
  constructor(socket: Internals, receive: (bytes: Buffer | null) => void) {
    this.socket = socket;
    this.push = socket.push;
    socket.push = (bytes) => {
      receive(bytes);
      return true;
    };
    const key = Object.getOwnPropertySymbols(socket).find((key) => key.description === "kBufferCb");
    const callback: OnRead | null = key && Reflect.get(socket, key);
    if (!key || !callback) return;
    this.onRead = [key, callback];
    Reflect.set(socket, key, (length: number, buffer: Buffer) => receive(Buffer.from(buffer.subarray(0, length))));
  }

  get hasUnsent(): boolean {
    return this.writing && !this.socket.destroyed;
  }

  /** Writes to the server. TLS allows only one write at a time. */
  write(bytes: Buffer): void {
    this.unsent.push(bytes);
    if (!this.writing) this.flush();
  }

  /** Gives the driver what the server sent. */
  deliver(bytes: Buffer | null): void {
    const { socket, onRead } = this;
    if (socket.destroyed) return;
    if (bytes && onRead) {
      onRead[1].call(socket, bytes.length, bytes);
      return;
    }
    this.push.call(socket, bytes);
    if (!bytes) socket.read(0);
  }

  remove(): void {
    Reflect.deleteProperty(this.socket, "push");
    if (this.onRead) Reflect.set(this.socket, ...this.onRead);
  }

  private flush(): void {
    this.writing = this.unsent.length > 0 && !this.socket.destroyed;
    if (!this.writing) return;
    const bytes = Buffer.concat(this.unsent.splice(0));
    const written: WriteCallback = (error) => {
      if (error) this.socket.destroy(error);
      this.flush();
    };
    asHocket(() => send.call(this.socket, false, bytes, "buffer", written));
  }
}
