// One connection to PostgreSQL, on which Hocket puts statements of its own between the client's.

import { serialize } from "pg-protocol";
import { Inbox } from "../inbox.ts";
import type { Link, Piece } from "../protocol.ts";
import { line } from "../wording.ts";
import { Answer } from "./answer.ts";
import { Fields, type Message, takeMessage } from "./messages.ts";
import { encryption, type Step } from "./requests.ts";

export const ownStep = (bytes: Buffer): Step => ({ type: bytes.toString("latin1", 0, 1), bytes, own: true });

/** A simple query would destroy the client's unnamed statement, so Hocket's statements have a name. */
function stepsOf(statements: readonly string[]): Step[] {
  const name = "hocket";
  const close = serialize.close({ type: "S", name });
  const run = (text: string) => [
    close,
    serialize.parse({ name, text }),
    serialize.bind({ statement: name }),
    serialize.execute(),
  ];
  return [...statements.flatMap(run), close, serialize.sync()].map(ownStep);
}

interface Exchange {
  readonly answer: Answer;
  /** Is called at once when the answer is whole, so that pieces keep their order. */
  readonly done: (answer: Answer) => void;
  readonly lost?: (error: Error) => void;
}

export class Channel {
  /** Idle, in a transaction, or in a failed one. */
  status: "I" | "T" | "E" = "I";
  private readonly link: Link;
  private readonly password: string;
  private readonly inbox = new Inbox();
  private readonly exchanges: Exchange[] = [];
  private readonly pieces: Piece[] = [];
  private negotiated: ((bytes: Buffer) => void) | undefined;
  private gone: Error | undefined;
  private onClose = () => {};
  readonly whenClosed = new Promise<void>((resolve) => {
    this.onClose = resolve;
  });

  constructor(link: Link, password: string) {
    this.link = link;
    this.password = password;
  }

  /** Gives the client a piece. It may be called only while an answer is being handled. */
  emit(piece: Piece): void {
    this.pieces.push(piece);
  }

  /** `awaited` are the steps that the answer is to, if they are not the ones that are sent. */
  send(steps: readonly Step[], done: Exchange["done"], awaited = steps): void {
    const answer = new Answer(awaited);
    if (steps[0]?.type === encryption) this.negotiated = (bytes) => done(Object.assign(answer, { parts: [bytes] }));
    else if (!answer.whole) this.exchanges.push({ answer, done });
    this.link.write(Buffer.concat(steps.map((step) => step.bytes)));
  }

  /** Runs statements of Hocket's own. The first that fails ends them. */
  run(statements: readonly string[], done: Exchange["done"] = () => {}, lost?: Exchange["lost"]): void {
    if (this.gone) {
      lost?.(this.gone);
      return;
    }
    const steps = stepsOf(statements);
    this.exchanges.push({ answer: new Answer(steps, Infinity), done, lost });
    this.link.write(Buffer.concat(steps.map((step) => step.bytes)));
  }

  ask(...statements: string[]): Promise<Answer> {
    return new Promise((resolve, reject) => this.run(statements, resolve, reject));
  }

  cut(bytes: Buffer): Piece[] {
    this.inbox.add(bytes);
    if (this.negotiated && this.inbox.length > 0) {
      const verdict = this.inbox.take(1);
      if (verdict.toString() === "G") throw new Error("Hocket cannot follow GSSAPI encryption; set gssencmode=disable");
      this.negotiated(verdict);
      this.negotiated = undefined;
    }
    for (let message = takeMessage(this.inbox); message; message = takeMessage(this.inbox)) this.take(message);
    return this.pieces.splice(0);
  }

  private take(message: Message): void {
    const { type, bytes } = message;
    const exchange = this.exchanges[0];
    if (type === "Z") this.status = new Fields(message).letter() as Channel["status"];
    if (type === "A") {
      this.emit({ bytes, last: false, news: true, describe: () => this.describeNotification(message) });
    } else if (!exchange) {
      this.emit({ bytes, last: false });
    } else {
      exchange.answer.take(message);
      if (exchange.answer.whole) this.exchanges.shift()?.done(exchange.answer);
    }
  }

  private describeNotification(message: Message): string {
    const fields = new Fields(message);
    fields.int32();
    return line(`notification on ${fields.string()}: '${fields.string()}'`, [this.password]);
  }

  closed(): void {
    this.gone = new Error("a connection to PostgreSQL closed while Hocket was using it");
    for (const { lost } of this.exchanges.splice(0)) lost?.(this.gone);
    this.onClose();
  }
}
