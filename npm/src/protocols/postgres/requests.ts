// Cuts what a PostgreSQL client writes into batches, each of which the server answers as a whole.

import { Inbox } from "../inbox.ts";
import { type Bound, parse, type Value } from "../sql/statement.ts";
import { type Column, decode, Fields, isBinary, type Message, takeMessage } from "./messages.ts";

/** A prepared statement. If it is older than the search, its text has to be asked for. */
export interface Prepared {
  text: string | undefined;
  readonly types: readonly number[];
  columns?: readonly Column[];
}

export interface Portal {
  readonly prepared: Prepared;
  readonly values: readonly Value[];
  readonly resultFormats: readonly number[];
}

/** A message of the client's, with what it refers to. */
export interface Step extends Message {
  readonly name?: string;
  readonly prepared?: Prepared;
  readonly portal?: Portal;
  /** Hocket has added it, and the client must not see its answer. */
  readonly own?: boolean;
}

/** Types for the messages that have no letter. */
export const [startup, encryption, cancellation] = ["startup", "encryption", "cancellation"];
const codes: Record<number, string> = { 80877102: cancellation, 80877103: encryption, 80877104: encryption };

const unknown = parse("execute a prepared statement", "postgres");

export class Batch {
  readonly steps: readonly Step[];
  /** It finishes what an earlier batch has begun to run: it has the rows of a COPY, or the Sync after a cursor. */
  readonly continues: boolean;
  private known: Bound[] | undefined;

  constructor(steps: readonly Step[], continues: boolean) {
    this.steps = steps;
    this.continues = continues;
  }

  has(...types: string[]): boolean {
    return this.steps.some((step) => types.includes(step.type));
  }

  get statements(): Bound[] {
    if (this.known) return this.known;
    const portals = [...new Set(this.steps.flatMap((step) => step.portal ?? []))];
    const statements = portals.flatMap(({ prepared: { text }, values }) =>
      (text === undefined ? unknown : parse(text, "postgres")).map((statement) => ({ statement, values })),
    );
    if (portals.every(({ prepared }) => prepared.text !== undefined)) this.known = statements;
    return statements;
  }
}

export class BatchCutter {
  private readonly inbox = new Inbox();
  private readonly prepared = new Map<string, Prepared>();
  private readonly portals = new Map<string, Portal>();
  private steps: Step[] = [];
  private started: boolean;
  /** A portal has been bound or run since the last Sync. */
  private running = false;
  /** The latest statement came by the simple protocol, in which no Sync follows the rows of a COPY. */
  private simple = true;

  constructor(started: boolean) {
    this.started = started;
  }

  cut(bytes: Buffer): Batch[] {
    this.inbox.add(bytes);
    const batches: Batch[] = [];
    for (;;) {
      const message = takeMessage(this.inbox, this.started);
      if (!message) return batches;
      const step = this.started ? this.read(message) : this.readFirst(message);
      this.steps.push(step);
      const endsCopy = this.simple && (step.type === "c" || step.type === "f");
      if (!endsCopy && /^[PBDECdcf]$/.test(step.type)) continue;
      const copies = this.steps.some(({ type }) => type === "c" || type === "f");
      batches.push(new Batch(this.steps, copies || (this.running && step.type === "S")));
      this.running = step.type === "H" && (this.running || this.steps.some(({ portal }) => portal));
      this.steps = [];
    }
  }

  /** The statement of this name, which may be one that was prepared before the search. */
  statement(name: string): Prepared {
    const prepared = this.prepared.get(name) ?? { text: undefined, types: [] };
    this.prepared.set(name, prepared);
    return prepared;
  }

  private readFirst({ bytes }: Message): Step {
    const type = codes[bytes.readInt32BE(4)] ?? startup;
    if (bytes.includes("\0replication\0")) {
      throw new Error("Hocket cannot follow PostgreSQL's replication protocol; keep that client out of the body");
    }
    this.started = type === startup;
    return { type, bytes };
  }

  private read(message: Message): Step {
    const fields = new Fields(message);
    switch (message.type) {
      case "Q":
        this.simple = true;
        return {
          ...message,
          portal: { prepared: { text: fields.string(), types: [] }, values: [], resultFormats: [] },
        };
      case "P": {
        const name = fields.string();
        const prepared = { text: fields.string(), types: fields.list(() => fields.int32()) };
        this.prepared.set(name, prepared);
        return { ...message, name, prepared };
      }
      case "B": {
        const name = fields.string();
        const prepared = this.statement(fields.string());
        const formats = fields.list(() => fields.int16());
        const values = fields.values().map((bytes, at) => {
          const binary = isBinary(formats, at);
          return decode(bytes, binary ? prepared.types[at] : undefined, binary);
        });
        const portal = { prepared, values, resultFormats: fields.list(() => fields.int16()) };
        this.portals.set(name, portal);
        return { ...message, name, portal };
      }
      case "D":
        if (fields.letter() === "S") return { ...message, prepared: this.statement(fields.string()) };
        return { ...message, prepared: this.portal(fields.string()).prepared };
      case "E":
        this.simple = false;
        return { ...message, portal: this.portal(fields.string()) };
      case "F":
        throw new Error("Hocket cannot follow PostgreSQL's fast-path function calls; call the function with SELECT");
      default:
        return message;
    }
  }

  private portal(name: string): Portal {
    return this.portals.get(name) ?? { prepared: { text: undefined, types: [] }, values: [], resultFormats: [] };
  }
}
