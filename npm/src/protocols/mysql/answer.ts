// Follows the server's answer to one command, to tell where it ends and what it says.

import { countRows, rowsShown, showRows } from "../wording.ts";
import {
  type Column,
  Fields,
  hasBit,
  longest,
  type Packet,
  readBinary,
  readColumn,
  readText,
  statuses,
} from "./packets.ts";

export interface Prepared {
  readonly text: string;
  readonly parameters: number;
  /** MariaDB leaves them out of a result if the client has them. */
  columns?: Column[];
}

/** What kind of answer a command has. */
export type Expected = "results" | "binary results" | "cursor rows" | "description" | "authentication" | "one packet";

/** It is given each packet, and returns when the answer is whole. */
type Reader<T = void> = Generator<void, T, Buffer>;

const [ok, localFile, eof, failure] = [0x00, 0xfb, 0xfe, 0xff];
const isEnd = (payload: Buffer) => payload[0] === eof && payload.length < longest;
/** The OK packet that newer clients get in its place is longer. */
const isOldEOF = (payload: Buffer) => payload[0] === eof && payload.length === 5;

interface Context {
  /** The connection has EOF packets after lists of columns. */
  readonly hasEOF: boolean;
  readonly prepared?: Prepared | undefined;
  readonly rowsKept?: number;
}

export class Answer {
  readonly parts: Buffer[] = [];
  whole = false;
  error: string | undefined;
  status: number | undefined;
  /** What the client is to send next, if that is no command. */
  wants: "authentication" | "file" | undefined;
  /** Of a description. */
  statement: { id: number; parameters: number; columns: Column[] } | undefined;
  sawEOF = false;
  /** The first rows of the latest result. */
  rows: () => unknown[][] = () => [];
  private readonly context: Context;
  private readonly reader: Reader;
  private readonly results: (() => string)[] = [];

  constructor(expected: Expected, context: Context) {
    this.context = context;
    this.reader = this.read(expected);
    this.reader.next();
  }

  take({ bytes, payload }: Packet): void {
    this.parts.push(bytes);
    if (payload[0] !== failure) {
      this.whole = this.reader.next(payload).done === true;
      return;
    }
    const code = payload.readUInt16LE(1);
    if (code === 0xffff) return; // MariaDB's report of progress
    this.error = `error ${code}: ${payload.toString("utf8", 3).replace(/^#.{5}/, "")}`;
    this.whole = true;
  }

  describe(): string {
    return this.error ?? (this.results.map((result) => result()).join("; ") || "ok");
  }

  private *read(expected: Expected): Reader {
    if (expected === "one packet") yield;
    else if (expected === "authentication") yield* this.readAuthentication();
    else if (expected === "description") yield* this.readDescription();
    else if (expected === "cursor rows") yield* this.readRows(yield, this.context.prepared?.columns ?? [], true);
    else yield* this.readResults(expected === "binary results");
  }

  private *readAuthentication(): Reader {
    const first = yield;
    const passwordWasCached = first.length === 2 && first[0] === 1 && first[1] === 3;
    const verdict = passwordWasCached ? yield : first;
    if (verdict[0] === ok) this.readStatus(verdict);
    else this.wants = "authentication";
  }

  private *readDescription(): Reader {
    const fields = new Fields(yield, 1);
    const [id, columnCount, parameters] = [fields.int(4), fields.int(2), fields.int(2)];
    yield* this.readColumns(parameters);
    if (parameters > 0 && this.context.hasEOF) yield;
    const columns = yield* this.readColumns(columnCount);
    if (columnCount > 0 && this.context.hasEOF) yield;
    this.statement = { id, parameters, columns };
  }

  private *readResults(binary: boolean): Reader {
    do {
      const first = yield;
      if (first[0] === localFile) {
        this.wants = "file";
        return;
      }
      if (first[0] === ok) {
        const changed = this.readStatus(first);
        this.results.push(() => countRows(changed));
      } else {
        yield* this.readResultSet(new Fields(first), binary);
      }
    } while ((this.status ?? 0) & statuses.moreResults);
  }

  private *readResultSet(header: Fields, binary: boolean): Reader {
    const count = header.count();
    const clientHasColumns = header.rest()[0] === 0;
    const columns = clientHasColumns ? (this.context.prepared?.columns ?? []) : yield* this.readColumns(count);
    const next = yield;
    if (!isOldEOF(next)) return yield* this.readRows(next, columns, binary);
    this.sawEOF = true;
    if (!(next.readUInt16LE(3) & statuses.cursor)) return yield* this.readRows(yield, columns, binary);
    this.readStatus(next);
  }

  private *readColumns(count: number): Reader<Column[]> {
    const columns: Column[] = [];
    while (columns.length < count) columns.push(readColumn(yield));
    return columns;
  }

  private *readRows(first: Buffer, columns: Column[], binary: boolean): Reader {
    const kept: Buffer[] = [];
    let count = 0;
    let payload = first;
    while (!isEnd(payload)) {
      if (count < (this.context.rowsKept ?? rowsShown)) kept.push(payload);
      count++;
      payload = yield;
    }
    this.readStatus(payload);
    const rows = () => kept.map((row) => readRow(row, columns, binary));
    const names = columns.map(({ name }) => name);
    this.rows = rows;
    this.results.push(() => showRows(names, rows(), count));
  }

  /** Gives the count of changed rows. */
  private readStatus(payload: Buffer): number {
    const fields = new Fields(payload, isOldEOF(payload) ? 3 : 1);
    const [changed = 0] = isOldEOF(payload) ? [] : [fields.count(), fields.count()];
    this.status = fields.int(2);
    return changed;
  }
}

function readRow(row: Buffer, columns: Column[], binary: boolean): unknown[] {
  const fields = new Fields(row, Number(binary));
  if (!binary) return columns.map((column) => readText(fields, column));
  const nulls = fields.take((columns.length + 9) >> 3);
  return columns.map((column, index) => (hasBit(nulls, index + 2) ? null : readBinary(fields, column)));
}
