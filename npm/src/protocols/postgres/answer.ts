// Follows the server's answer to one batch, to tell where it ends and what it says.

import { countRows, rowsShown, showRows } from "../wording.ts";
import { decode, Fields, isBinary, type Message, readColumns, readError, type ServerError } from "./messages.ts";
import { type Step, startup } from "./requests.ts";

/** For each message of a client that is answered, the messages that can end the answer. */
const endings: Record<string, string> = {
  P: "1",
  B: "2",
  C: "3",
  D: "Tn",
  E: "CIs",
  S: "Z",
  Q: "Z",
  p: "Z",
  [startup]: "Z",
};

/** AuthenticationOk and AuthenticationSASLFinal. The client has to answer every other such message. */
const needNoAnswer = [0, 12];

export class Answer {
  /** What the client is to see. */
  readonly parts: Buffer[] = [];
  error: ServerError | undefined;
  /** The server waits for the rows of a COPY. */
  wantsRows = false;
  /** Of the latest statement that gave rows. */
  rows: Message[] = [];
  private readonly awaited: Step[];
  private readonly rowsKept: number;
  private readonly results: (() => string)[] = [];
  private rowCount = 0;
  private described = false;

  constructor(steps: readonly Step[], rowsKept = rowsShown) {
    this.awaited = steps.filter((step) => step.type in endings);
    this.rowsKept = rowsKept;
  }

  get whole(): boolean {
    return this.awaited.length === 0;
  }

  take(message: Message): void {
    const step = this.awaited[0];
    if (!step) return;
    if (!step.own || message.type === "E") this.parts.push(message.bytes);
    this.read(message, step);
    const challenges = message.type === "R" && !needNoAnswer.includes(new Fields(message).int32());
    if (challenges || this.wantsRows || this.error?.fatal) {
      this.awaited.length = 0;
    } else if (message.type === "E") {
      // After an error, the server skips all up to the next Sync.
      const next = this.awaited.findIndex(({ type }) => endings[type] === "Z");
      this.awaited.splice(0, next < 0 ? Infinity : next);
    } else if (endings[step.type]?.includes(message.type)) {
      this.awaited.shift();
    }
  }

  private read(message: Message, step: Step): void {
    const prepared = step.prepared ?? step.portal?.prepared;
    switch (message.type) {
      case "T":
      case "n":
        if (prepared) prepared.columns = message.type === "T" ? readColumns(message) : [];
        this.described = message.type === "T";
        break;
      case "D":
        if (this.rowCount === 0) this.rows = [];
        if (this.rowCount < this.rowsKept) this.rows.push(message);
        this.rowCount++;
        break;
      case "C":
      case "s":
        this.endResult(message.type === "C" ? new Fields(message).string() : "", step);
        break;
      case "E":
        this.error = readError(message);
        break;
      case "G":
        this.wantsRows = true;
        break;
    }
  }

  private endResult(tag: string, { portal, type }: Step): void {
    const columns = type === "Q" && !this.described ? [] : (portal?.prepared.columns ?? []);
    const count = this.rowCount;
    const rows = count > 0 ? this.rows : [];
    this.rowCount = 0;
    this.described = false;
    this.results.push(() => {
      const changed = / (\d+)$/.exec(tag)?.[1];
      if (columns.length === 0 && changed) return countRows(Number(changed));
      if (columns.length === 0) return tag === "ROLLBACK" ? "rolled back" : "ok";
      const formats = portal?.resultFormats ?? [];
      const values = rows.map((row) =>
        new Fields(row).values().map((bytes, at) => decode(bytes, columns[at]?.type, isBinary(formats, at))),
      );
      const names = columns.map(({ name }) => name);
      return showRows(names, values, count);
    });
  }

  describe(): string {
    if (this.error) return `error ${this.error.code}: ${this.error.message}`;
    return this.results.map((result) => result()).join("; ") || "ok";
  }
}
