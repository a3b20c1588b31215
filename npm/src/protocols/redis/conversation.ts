// An application's connection to Redis.

import { createHash } from "node:crypto";
import { Inbox } from "../inbox.ts";
import type { Clock, Conversation, Link, Piece, Request, Touch } from "../protocol.ts";
import { line } from "../wording.ts";
import type { Client } from "./client.ts";
import {
  type Command,
  describeCommand,
  describeReply,
  givesSecret,
  isPlumbing,
  isSubscription,
  keysOf,
  refuseIfUnfollowable,
  secretsOf,
  touchesOf,
  waitOf,
} from "./commands.ts";
import type { Expiry, Translation } from "./expiry.ts";
import { encode, type Frame, isError, takeFrame } from "./resp.ts";

/** What the connections to one server share. */
export interface Shared {
  readonly password: string;
  readonly client: Client;
  readonly expiry: Expiry;
  /** The scripts that have been seen, by their SHA-1. */
  readonly scripts: Map<string, string>;
  /** The commands that may be waiting for data. */
  readonly blocking: Map<RedisConversation, readonly Touch[]>;
}

interface RedisRequest extends Request {
  readonly command: Command;
  /** The commands that it runs: itself, or those that an EXEC ends. */
  readonly runs: readonly Command[];
  /** It is within MULTI, where the server only notes it. */
  readonly queued: boolean;
  /** It is an EVALSHA that the server will refuse, which a client that has run before would not see. */
  missesScript: boolean;
}

interface Exchange {
  /** Takes a reply, and says whether it was the last. */
  take(reply: Frame): boolean;
  lost?(error: Error): void;
}

/** Ends the replies to a change of subscriptions, whose number only the server knows. */
const marker = "hocket";
const isMarker = (frame: Frame) => frame.text === marker || frame.items?.[0]?.text === "pong";

export class RedisConversation implements Conversation {
  readonly expectsServer = false;
  inTransaction = false;
  id: string | undefined;
  private readonly link: Link;
  private readonly shared: Shared;
  private readonly fromClient = new Inbox();
  private readonly fromServer = new Inbox();
  private readonly exchanges: Exchange[] = [];
  private readonly pieces: Piece[] = [];
  private asked = false;
  private database = "0";
  /** Under RESP2, the server then sends messages as plain arrays. */
  private subscribed = false;
  private listens = false;
  /** It is older than the search, and nobody has looked whether it listens. */
  private mayListen: boolean;
  /** What the client has written since MULTI. */
  private queue: Command[] | undefined;
  /** For each command that the server has queued, whether its reply is the client's. */
  private queuedForClient: boolean[] = [];
  private watched: Command[] = [];

  constructor(link: Link, shared: Shared) {
    this.link = link;
    this.shared = shared;
    this.mayListen = link.adopted;
  }

  cutRequests(bytes: Buffer): Request[] {
    this.fromClient.add(bytes);
    const requests: Request[] = [];
    for (let frame = takeFrame(this.fromClient); frame; frame = takeFrame(this.fromClient)) {
      const [name = "", ...words] = frame.items?.map((item) => item.text ?? "") ?? [];
      requests.push(this.requestOf(frame.bytes, this.withScript([name.toLowerCase(), ...words])));
    }
    return requests;
  }

  /** Learns scripts, and turns an EVALSHA of a known one into its EVAL. */
  private withScript(command: Command): Command {
    const [name, first = "", ...rest] = command;
    const loads = name === "script" && first.toLowerCase() === "load";
    const text = /^eval(_ro)?$/.test(name) ? first : loads ? rest[0] : undefined;
    if (text) this.shared.scripts.set(createHash("sha1").update(text, "latin1").digest("hex"), text);
    const known = name.startsWith("evalsha") && this.shared.scripts.get(first.toLowerCase());
    return known ? [name.replace("sha", ""), known, ...rest] : command;
  }

  private requestOf(bytes: Buffer, command: Command): RedisRequest {
    refuseIfUnfollowable(command);
    const [name] = command;
    const ends = /^(exec|discard|reset)$/.test(name);
    const queued = this.queue !== undefined && !ends;
    const runs = name === "exec" && this.queue ? this.queue : [command];
    if (queued) this.queue?.push(command);
    else this.queue = name === "multi" ? [] : undefined;
    const isBlock = runs[0] !== command;
    return {
      bytes,
      command,
      runs,
      queued,
      missesScript: false,
      answered: true,
      get plumbing() {
        return queued || isPlumbing(command) || this.missesScript;
      },
      verb: name.replace("evalsha", "eval").toUpperCase(),
      timeout: (!queued && waitOf(command)?.ms) || undefined,
      describe: () => {
        const shown = runs.map(describeCommand);
        return line((isBlock ? ["MULTI", ...shown, "EXEC"] : shown).join("; "), [this.shared.password]);
      },
      touches: () => {
        const touches = [...runs, ...(isBlock ? this.watched : [])].flatMap(touchesOf);
        // A write may wake a blocked command, whose work is then a part of it.
        const wakes = touches.some(({ write }) => write) ? [...this.shared.blocking.values()] : [];
        return [...touches, ...wakes.flat()];
      },
    };
  }

  cutReplies(bytes: Buffer): Piece[] {
    this.fromServer.add(bytes);
    for (let frame = takeFrame(this.fromServer); frame; frame = takeFrame(this.fromServer)) {
      const exchange = this.exchanges[0];
      if (!exchange || this.isNews(frame)) this.emitNews(frame);
      else if (exchange.take(frame)) this.exchanges.shift();
    }
    return this.pieces.splice(0);
  }

  private isNews({ type, items }: Frame): boolean {
    const kind = items?.[0]?.text ?? "";
    return type === ">" ? !kind.endsWith("subscribe") : this.subscribed && /^[ps]?message$/.test(kind);
  }

  private emitNews(frame: Frame): void {
    const describe = () => line(describeReply(frame), [this.shared.password]);
    this.pieces.push({ bytes: frame.bytes, last: false, news: true, describe });
  }

  /** Sends a command of Hocket's own. */
  private ask(command: readonly string[], isReply = (_: Frame) => true): Promise<Frame> {
    return new Promise((resolve, lost) => {
      const take = (frame: Frame) => {
        if (isReply(frame)) resolve(frame);
        else this.emitNews(frame);
        return isReply(frame);
      };
      this.exchanges.push({ take, lost });
      this.link.write(encode(command));
    });
  }

  private async learnConnection(): Promise<void> {
    this.asked = true;
    // A connection that is older than the search may first get a message, or the end of a blocking read.
    const isReply = (frame: Frame) => isError(frame) || /^(id=\d+ |QUEUED$)/.test(frame.text ?? "");
    const reply = await this.ask(["client", "info"], isReply);
    const info = reply.text ?? "";
    if (info === "QUEUED")
      throw new Error("a connection to Redis was within MULTI when the search began; end it first");
    const field = (name: string) => new RegExp(`\\b${name}=(\\S+)`).exec(info)?.[1];
    this.id = field("id");
    this.database = field("db") ?? this.database;
    this.subscribed ||= isError(reply) && /subscribe/i.test(info);
    this.listens ||= this.subscribed || /[Pt]/.test(field("flags") ?? "");
  }

  prepare(request: Request): Promise<void> | undefined {
    const redisRequest = request as RedisRequest;
    const [name, sha = ""] = redisRequest.command;
    if (!name.startsWith("evalsha") || request.plumbing) return undefined;
    return this.shared.client.ask(["script", "exists", sha]).then((reply) => {
      redisRequest.missesScript = reply.items?.[0]?.text === "0";
    });
  }

  send(request: Request, clock?: Clock): Promise<void> | undefined {
    const { command, runs, queued } = request as RedisRequest;
    if (!this.asked && !queued && (command[0] === "multi" || !isPlumbing(command))) {
      return this.learnConnection().then(() => this.send(request, clock));
    }
    const keys = runs.flatMap((one) => (isSubscription(one) ? [] : keysOf(one)));
    const sweeping = clock && !request.plumbing ? this.shared.expiry.sweep(this.database, keys, clock) : undefined;
    if (sweeping) return sweeping.then(() => this.write(request as RedisRequest, clock));
    this.write(request as RedisRequest, clock);
    return undefined;
  }

  private write(request: RedisRequest, clock: Clock | undefined): void {
    const { command, queued } = request;
    const wait = clock && !queued ? waitOf(command) : undefined;
    const translation = this.subscribed ? undefined : this.shared.expiry.translate(command, this.database, clock);
    if (isSubscription(command) && !queued) {
      this.exchanges.push(this.subscription(request));
      this.link.write(Buffer.concat([request.bytes, encode(["ping", marker])]));
    } else if (wait) {
      this.shared.blocking.set(this, touchesOf(command));
      this.exchange(request, { commands: [command.with(wait.index, "0")], reply: 0 });
    } else {
      this.exchange(request, translation);
    }
  }

  private exchange(request: RedisRequest, translation: Translation | undefined): void {
    const { commands = [request.command], reply = 0 } = translation ?? {};
    const wraps = commands.length > 1 && !request.queued;
    const sent = wraps ? [["multi"], ...commands, ["exec"]] : commands;
    const replies: Frame[] = [];
    const take = (frame: Frame) => {
      replies.push(frame);
      if (frame.text === "QUEUED" && request.queued) this.queuedForClient.push(replies.length - 1 === reply);
      if (replies.length < sent.length) return false;
      const own = wraps ? (frame.items?.[reply] ?? replies[reply + 1]) : replies[reply];
      this.answered(request, this.withoutOwnResults(request, own ?? frame));
      return true;
    };
    this.exchanges.push({ take });
    this.link.write(translation ? Buffer.concat(sent.map(encode)) : request.bytes);
  }

  private withoutOwnResults({ command: [name] }: RedisRequest, reply: Frame): Frame {
    if (name !== "exec" || !reply.items || !this.queuedForClient.includes(false)) return reply;
    const items = reply.items.filter((_, index) => this.queuedForClient[index]);
    const bytes = Buffer.concat([Buffer.from(`*${items.length}\r\n`), ...items.map((item) => item.bytes)]);
    return { ...reply, items, bytes };
  }

  private subscription(request: RedisRequest): Exchange {
    const replies: Frame[] = [];
    this.listens = true;
    const take = (frame: Frame) => {
      const isOver = isMarker(frame) || (isError(frame) && replies.length > 0);
      // While it is subscribed under RESP2, even the answer to a ping is an array.
      if (!isError(frame)) this.subscribed = frame.type === "*";
      if (!isOver) {
        replies.push(frame);
        return false;
      }
      this.answered(request, { ...(replies[0] ?? frame), bytes: Buffer.concat(replies.map(({ bytes }) => bytes)) });
      return true;
    };
    return { take };
  }

  private answered(request: RedisRequest, reply: Frame): void {
    const { command, runs, queued } = request;
    const [name, first = ""] = command;
    const failed = isError(reply);
    this.shared.blocking.delete(this);
    if (!queued) {
      this.inTransaction = name === "multi" && !failed;
      this.queuedForClient = [];
      if (name === "watch") this.watched.push(command);
      if (/^(exec|discard|unwatch|reset)$/.test(name)) this.watched = [];
      if (name === "reset") this.subscribed = false;
      if (name === "client" && /^tracking$/i.test(first)) this.listens = true;
      if (name === "reset" || runs.some(([one]) => one === "select")) this.asked = false;
    }
    const describe = () =>
      line(describeReply(reply, runs.some(givesSecret)), [this.shared.password, ...(failed ? secretsOf(command) : [])]);
    this.pieces.push({ bytes: reply.bytes, request, last: true, failed, describe });
  }

  /** Redis treats this as the command's own time-out. */
  async timeOut(): Promise<void> {
    if (this.id && this.shared.blocking.has(this)) await this.shared.client.ask(["client", "unblock", this.id]);
  }

  mayWaitFor(): boolean {
    return this.shared.blocking.has(this);
  }

  catchUp(): Promise<void> | undefined {
    if (this.inTransaction || this.exchanges.length > 0) return undefined;
    if (this.mayListen && !this.asked) return this.learnUnlessBlocked();
    return this.listens ? this.ask(["ping"]).then(() => {}) : undefined;
  }

  /** A connection that has been in a blocking read since before the search would leave the question unread. */
  private async learnUnlessBlocked(): Promise<void> {
    this.mayListen = false;
    const clients = (await this.shared.client.ask(["client", "list"])).text?.split("\n") ?? [];
    const own = clients.filter((client) => client.includes(`:${this.link.port} laddr=`));
    // Behind a proxy, or on a Unix socket, it could be any of them.
    const blocked = (own.length > 0 ? own : clients).some((client) => / flags=\w*b/.test(client));
    if (!blocked && !this.asked && this.exchanges.length === 0) await this.learnConnection();
  }

  closed(): void {
    this.shared.blocking.delete(this);
    for (const { lost } of this.exchanges.splice(0)) lost?.(new Error("a connection to Redis closed while in use"));
  }
}
