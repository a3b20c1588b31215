// Counts the trips of real I/O that one call behind remote makes. The search runs such a call as one step,
// which hides whatever could come between two of its trips.

import type { Socket } from "node:net";
import type { Run, Serving } from "../run/run.ts";
import type { Session } from "../run/session.ts";
import * as mistakes from "../text/mistakes.ts";
import type { FileStep } from "./files.ts";

interface Count {
  files: number;
  others: number;
  hasRead: boolean;
  /** How much each socket had received when the call last wrote to it. */
  readonly received: Map<Socket, number>;
}

export const isAtomic = ({ service: { options } }: Serving) => options.atomic ?? options.io ?? false;

export class Trips {
  private readonly session: Session;
  private readonly counts = new WeakMap<Serving, Count>();
  /** The first run in which each method made several trips that may have been a cold connection's. */
  private readonly suspected = new Map<string, Run>();

  constructor(session: Session) {
    this.session = session;
  }

  /** Opening, reading and closing a file is one trip. Writing what was read is another. */
  file(call: Serving, step: FileStep): void {
    const count = this.count(call);
    const turnsToWriting = step.writes && count.hasRead;
    if (step.fd === undefined || turnsToWriting || count.files === 0) count.files++;
    count.hasRead = step.verb === "read" || (count.hasRead && !step.writes);
    if (count.files > 1) this.doubt(call, mistakes.severalTrips);
  }

  /** Writes with no answer between them are one trip. */
  socket(run: Run, call: Serving, socket: Socket): void {
    const { received } = this.count(call);
    if (received.get(socket) === socket.bytesRead) return;
    received.set(socket, socket.bytesRead);
    this.other(run, call);
  }

  /** A handshake and a statement's first use take extra trips, so it takes a second run to convict. */
  other(run: Run, call: Serving): void {
    const count = this.count(call);
    count.others++;
    if (count.others + count.files < 2) return;
    const first = this.suspected.get(call.name) ?? run;
    this.suspected.set(call.name, first);
    if (first !== run) this.doubt(call, mistakes.severalTrips);
  }

  /** The call has done I/O that no hook shows. */
  unseen(call: Serving): void {
    this.doubt(call, mistakes.unknownTrips);
  }

  private doubt(call: Serving, word: (name: string) => string): void {
    if (!isAtomic(call)) this.session.doubt ??= word(call.name);
  }

  private count(call: Serving): Count {
    const count = this.counts.get(call) ?? { files: 0, others: 0, hasRead: false, received: new Map() };
    this.counts.set(call, count);
    return count;
  }
}
