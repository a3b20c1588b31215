// One of the application's connections. It sends one request at a time, and gives the driver the server's
// bytes in their order, each when the schedule allows.

import { AsyncResource } from "node:async_hooks";
import { Socket } from "node:net";
import type { Clock, Conversation, Piece, Request, Server } from "../protocols/protocol.ts";
import { owner } from "../run/context.ts";
import type { Run } from "../run/run.ts";
import type { Owned } from "../run/scope.ts";
import type { Service } from "./calls.ts";
import { adopt, asHocket, type Lineage } from "./lineage.ts";
import type { Delivery } from "./plumbing.ts";
import { type Internals, Tap } from "./tap.ts";

/** A server that the body may reach. */
export interface Site {
  readonly service: Service;
  readonly server: Server;
  /** It listens in this process. */
  readonly local: boolean;
  /** The verbs of statements that have waited although their touches gave no reason, as for an advisory lock. */
  readonly waitUnannounced: Set<string>;
}

/** A request, on its way. */
export interface Exchange {
  readonly request: Request;
  /** Undefined if no schedule's code sent it, as with `setup`. It then goes through at once. */
  cause: Lineage | undefined;
  state: "new" | "prepared" | "sent" | "answered";
  /** It is a call of the schedule, and waits for `allow`. */
  held: boolean;
  isCall: boolean;
  /** The latest piece of its answer. */
  piece?: Piece;
}

/** What the server sent, on its way to the driver. Without a piece, it is the end of the stream. */
export interface Parcel {
  readonly piece: Piece | undefined;
  readonly exchange: Exchange | undefined;
  /** It has the AsyncLocalStorage stores that the socket's own callbacks have. */
  readonly context: AsyncResource & Owned;
}

/** What a connection needs of the search. */
export interface Surroundings {
  readonly clock: Clock;
  /** Says whether a schedule is under way. */
  scheduling(): boolean;
  /** Something has come, or gone out. */
  changed(): void;
  /** The protocol cannot go on. */
  fail(site: Site, error: unknown): void;
}

export class Connection {
  readonly conversation: Conversation;
  site: Site;
  tap: Tap;
  /** The requests that are not answered, oldest first. */
  readonly queue: Exchange[] = [];
  readonly inbox: Parcel[] = [];
  /** The code of the present schedule that has last used it. */
  cause: Lineage | undefined;
  /** The server's end, if that is in this process and has had a request. */
  peer: Internals | undefined;
  openedBy: Run | undefined;
  closed = false;
  /** The server has ended its stream. */
  ended = false;
  /** The driver has destroyed its socket. What it had written still goes out, and the answers go nowhere. */
  abandoned = false;
  /** The protocol is at work on it. */
  private working = false;
  /** The driver has ended its stream, and that has gone out. */
  private halfClosed = false;
  private whenSent: (() => void) | undefined;
  private readonly around: Surroundings;

  constructor(socket: Internals, site: Site, adopted: boolean, around: Surroundings) {
    this.site = site;
    this.around = around;
    this.tap = new Tap(socket, this.receive);
    const link = { adopted, port: socket.localPort, write: (bytes: Buffer) => this.tap.write(bytes) };
    this.conversation = asHocket(() => site.server.follow(link));
  }

  /** Goes on over another socket, as after an upgrade to TLS. */
  moveTo(socket: Internals): void {
    this.tap.remove();
    this.tap = new Tap(socket, this.receive);
  }

  /** The call that the server has, and has not answered. */
  get running(): Exchange | undefined {
    const [head] = this.queue;
    return head?.isCall && head.state === "sent" && !this.working ? head : undefined;
  }

  /** Says whether something will happen on it with no help, other than the answer of a call. */
  get busy(): boolean {
    const { socket } = this.tap;
    if (this.closed || (!this.cause && !this.queue.some((exchange) => exchange.cause))) return false;
    const opening = socket.connecting || (socket.encrypted && !socket._secureEstablished);
    const [head] = this.queue;
    const plumbing = head !== undefined && head.state === "sent" && !head.isCall;
    const expected = this.conversation.expectsServer || this.hangsUp;
    return Boolean(opening) || this.working || plumbing || (expected && !this.ended);
  }

  /** Says whether a database is about to end its stream too. Only Redis does so while a command waits. */
  private get hangsUp(): boolean {
    const { protocol } = this.site.service;
    return this.halfClosed && protocol !== "http" && (this.queue.length === 0 || protocol === "redis");
  }

  /** Says whether bytes would be lost if the driver got its socket back now. */
  get midway(): boolean {
    return !this.closed && !this.ended && (this.working || this.queue.length > 0 || this.tap.hasUnsent);
  }

  /** Takes what the driver wrote, and gives the requests that are now whole. */
  write(bytes: Buffer, cause: Lineage | undefined): Request[] {
    let requests: Request[] = [];
    this.cause = cause ?? (this.queue.length + this.inbox.length > 0 ? this.cause : undefined);
    this.guarded(() => {
      requests = this.conversation.cutRequests(bytes);
      for (const request of requests) {
        this.queue.push({ request, cause, state: cause ? "new" : "prepared", held: false, isCall: false });
      }
      this.advance();
    });
    return requests;
  }

  /** Lets a call arrive. */
  allow(exchange: Exchange): void {
    exchange.held = false;
    this.guarded(() => this.advance());
  }

  /** Calls back once all that the driver wrote has been sent. */
  afterSending(callback: () => void): void {
    this.whenSent = callback;
    this.guarded(() => this.advance());
  }

  /** Has the protocol do something between two requests. */
  interpose(work: () => Promise<void> | undefined): void {
    this.guarded(() => this.await(work()));
  }

  /** If it listens for news, resolves once all that the server has for it has come. */
  catchUp(): Promise<void> | undefined {
    const idle = !this.closed && !this.ended && !this.queue.some(({ state }) => state === "sent");
    return idle ? this.conversation.catchUp?.() : undefined;
  }

  /** Gives the driver what has come for one exchange, or one piece of news. */
  deliver(exchange: Exchange | undefined, cause: Lineage | undefined): void {
    const count = exchange ? this.inbox.findLastIndex((parcel) => parcel.exchange === exchange) + 1 : 1;
    const parcels = this.inbox.splice(0, count);
    const [first] = parcels;
    if (first && !this.abandoned) {
      if (cause) adopt(first.context, cause, { handshake: exchange?.isCall === false });
      else first.context[owner] = undefined;
      const pieces = parcels.flatMap(({ piece }) => (piece ? [piece.bytes] : []));
      const bytes = pieces.length > 0 ? Buffer.concat(pieces) : null;
      first.context.runInAsyncScope(() => this.tap.deliver(bytes));
    }
    this.passOn();
  }

  /** The next bytes for the driver, if they are plumbing. */
  get delivery(): Delivery | undefined {
    const [head] = this.inbox;
    const cause = head?.exchange?.cause ?? this.cause;
    if (!head || !cause || head.exchange?.isCall || head.piece?.news) return undefined;
    return { cause, deliver: () => this.deliver(head.exchange, cause) };
  }

  /** Is called when the driver destroys its socket. Gives false if the connection outlives that. */
  destroying(): boolean {
    const { socket } = this.tap;
    const handle = socket._handle;
    if (
      this.abandoned ||
      socket.encrypted ||
      !handle ||
      !this.queue.some((exchange) => exchange.cause && !exchange.request.plumbing)
    ) {
      this.close();
      return true;
    }
    // A client that gives up on a request has sent it all the same.
    this.abandoned = true;
    socket._handle = null;
    const heir = asHocket(() => new Socket({ handle, allowHalfOpen: true } as object)) as Internals;
    heir.on("error", () => {});
    this.moveTo(heir);
    return false;
  }

  /** Closes it without a word to the driver, which then waits for ever, and does not connect again. */
  silence(): void {
    const { socket } = this.tap;
    socket.emit = () => true;
    this.break();
  }

  /** Ends the connection as a network fault would. */
  break(): void {
    const { socket } = this.tap;
    this.close();
    socket.destroy(Object.assign(new Error("read ECONNRESET"), { code: "ECONNRESET", syscall: "read" }));
  }

  /** Lets everything through, since its schedule is over. */
  release(): void {
    this.cause = undefined;
    for (const exchange of [...this.queue, ...this.inbox.flatMap((parcel) => parcel.exchange ?? [])]) {
      Object.assign(exchange, { cause: undefined, held: false, isCall: false });
    }
    this.guarded(() => this.advance());
    this.passOn();
  }

  private close(): void {
    if (this.closed) return;
    this.closed = true;
    for (const exchange of this.queue.splice(0)) exchange.state = "answered";
    this.inbox.length = 0;
    asHocket(() => this.conversation.closed());
    this.around.changed();
  }

  private readonly receive = (bytes: Buffer | null): void => {
    const context = new AsyncResource("Hocket", { requireManualDestroy: true });
    this.guarded(() => {
      for (const piece of bytes ? this.conversation.cutReplies(bytes) : []) {
        const exchange = this.queue.find(({ request }) => request === piece.request);
        this.inbox.push({ piece, exchange, context });
        if (exchange) exchange.piece = piece;
        if (exchange && piece.last) this.answered(exchange);
      }
      if (bytes) return;
      this.ended = true;
      for (const exchange of this.queue.splice(0)) exchange.state = "answered";
      this.inbox.push({ piece: undefined, exchange: undefined, context });
      this.conversation.closed();
    });
    this.passOn();
    this.around.changed();
  };

  /** Delivers what belongs to no schedule. */
  private passOn(): void {
    const [head] = this.inbox;
    if (!head) return;
    const scheduled = head.exchange
      ? head.exchange.cause
      : this.cause || (head.piece?.news && this.around.scheduling());
    if (!scheduled) this.deliver(head.exchange, undefined);
  }

  private answered(exchange: Exchange): void {
    exchange.state = "answered";
    this.queue.splice(this.queue.indexOf(exchange), 1);
    this.await(exchange.isCall ? this.conversation.afterwards?.(exchange.request, this.around.clock) : undefined);
  }

  private advance(): void {
    const [head] = this.queue;
    if (this.working || this.closed) return;
    if (head?.state === "new") {
      this.await(head.cause && this.conversation.prepare(head.request), () => {
        head.state = "prepared";
        head.isCall = head.cause !== undefined && !head.request.plumbing;
        head.held = head.isCall;
      });
    } else if (head?.state === "prepared" && !head.held) {
      head.state = "sent";
      this.await(this.conversation.send(head.request, head.cause && this.around.clock), () => {
        if (!head.request.answered && head.state === "sent") this.answered(head);
      });
    } else if (!head && this.abandoned) {
      this.tap.socket.destroy();
    } else if (this.queue.every(({ state }) => state === "sent")) {
      const callback = this.whenSent;
      this.whenSent = undefined;
      this.halfClosed ||= callback !== undefined;
      callback?.();
    }
  }

  /** Goes on when the protocol has done some work. It is at once if there was none, which an upgrade to TLS relies on. */
  private await(work: Promise<void> | undefined, then?: () => void): void {
    const proceed = () => {
      then?.();
      this.advance();
    };
    if (!work) {
      proceed();
      return;
    }
    this.working = true;
    const done = () => {
      this.working = false;
      this.guarded(proceed);
      this.around.changed();
    };
    work.then(done, (error) => {
      if (!this.closed && !this.ended) this.around.fail(this.site, error);
      done();
    });
  }

  private guarded(work: () => void): void {
    try {
      asHocket(work);
    } catch (error) {
      this.around.fail(this.site, error);
    }
  }
}
