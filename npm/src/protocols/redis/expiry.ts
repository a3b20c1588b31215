// Keys expire on the virtual clock, and never by real time.
//
// A key that is due N virtual milliseconds into the schedule is given the expiry time `far + N`, centuries from now.
// So Redis itself keeps, moves and drops the time as it would any other. Before a command, Hocket deletes the keys that
// are due. After the schedule, the others get what is left of their time. Only keys that the search uses are changed.

import { randomInt } from "node:crypto";
import type { Clock } from "../protocol.ts";
import type { Client } from "./client.ts";
import { type Command, keysOf } from "./commands.ts";
import { band, restore, runCommand, sweep, withShim } from "./lua.ts";

/** Commands to send in one transaction in place of the client's, and which of them gives its reply. */
export interface Translation {
  readonly commands: readonly (readonly string[])[];
  readonly reply: number;
}

const isTimed = ([name, ...words]: Command) =>
  /^(p?expire(at|time)?|p?ttl|p?setex|getex|time)$/.test(name) ||
  (name === "set" && words.slice(2).some((word) => /^[ep]x(at)?$/i.test(word)));

/** A script that sets a time to live has such a word in its text or its arguments. */
const setsTime = /expire|setex|restore|\b[ep]x(at)?\b/i;

/** A call in Lua whose key is not plainly one of KEYS. */
const usesUnnamedKey = /\.p?call\b(?!\s*\(\s*["']\w+["']\s*,\s*KEYS\[\w+\]\s*[,)])/;

export class Expiry {
  private readonly client: Client;
  /** Searches in other processes may share the server. Lua's numbers are exact up to 900 bands. */
  private readonly far = band * randomInt(1, 890);
  private origin = 0;
  /** By database, the keys that a sweep looks at, each with whether this schedule has used it. */
  private readonly keys = new Map<string, Map<string, boolean>>();
  /** The databases in which a script may have given a time to a key that it did not name. */
  private readonly unnamed = new Set<string>();
  /** No key is due before this. */
  private soonest = Infinity;

  constructor(client: Client) {
    this.client = client;
  }

  begin(clock: Clock): void {
    this.origin = Math.floor(clock());
    if (this.keys.size > 0) this.soonest = 0;
  }

  /** For `setup`, which has no clock, it is the start of the schedule. */
  private now(clock: Clock | undefined): number {
    return clock ? Math.floor(clock()) - this.origin : 0;
  }

  private script(text: string, keys: readonly string[], words: readonly string[], clock: Clock | undefined): string[] {
    const time = [this.far, this.now(clock), clock ? this.origin : Date.now()].map(String);
    return ["eval", text, String(keys.length), ...keys, ...words, ...time];
  }

  /** Gives those of the keys that are new to it. */
  private use(database: string, keys: readonly string[]): string[] {
    const known = this.keys.get(database) ?? new Map<string, boolean>();
    const fresh = keys.filter((key) => !known.has(key));
    for (const key of keys) known.set(key, true);
    this.keys.set(database, known);
    return fresh;
  }

  /** Gives undefined for a command that has nothing to do with time. An EVALSHA is one whose script is unknown. */
  translate(command: Command, database: string, clock: Clock | undefined): Translation | undefined {
    const [name, script = "", count, ...words] = command;
    const isEval = /^eval(_ro)?$/.test(name) && Number(count) <= words.length;
    const isClosed = /^(evalsha|fcall)(_ro)?$/.test(name) || name === "restore";
    if (!isEval && !isClosed && !isTimed(command)) return undefined;
    const keys = keysOf(command);
    this.use(database, keys);
    const maySetTime = !isEval || command.some((word) => setsTime.test(word));
    if (maySetTime) this.soonest = Math.min(this.soonest, this.now(clock) + 1);
    if (isClosed) {
      // Code that Hocket cannot change sees real times to live, for as long as it runs.
      const commands = [this.script(restore, keys, [], clock), command, this.script(sweep, keys, ["10"], clock)];
      return { commands, reply: 1 };
    }
    if (!isEval) return { commands: [this.script(runCommand, keys, command, clock)], reply: 0 };
    if (usesUnnamedKey.test(script) && this.soonest < Infinity) this.unnamed.add(database);
    const shimmed = this.script(withShim(script), keys, words.slice(keys.length), clock);
    return { commands: [shimmed.with(0, name)], reply: 0 };
  }

  /** Deletes what is due, before a command with these keys. */
  sweep(database: string, keys: readonly string[], clock: Clock): Promise<void> | undefined {
    const fresh = this.use(database, keys);
    if (this.now(clock) >= this.soonest) return this.sweepAll(clock);
    return fresh.length > 0 ? this.sweepSome(database, fresh, false, clock) : undefined;
  }

  private async sweepAll(clock: Clock | undefined): Promise<void> {
    this.soonest = Infinity;
    for (const [database, keys] of this.keys) {
      await this.sweepSome(database, [...keys.keys()], this.unnamed.delete(database), clock);
    }
  }

  private async sweepSome(
    database: string,
    keys: string[],
    searches: boolean,
    clock: Clock | undefined,
  ): Promise<void> {
    // A time to live that was set out of Hocket's sight has been running, and is taken for whole seconds.
    const reply = await this.client.askIn(
      database,
      this.script(sweep, keys, searches ? ["1000", "all"] : ["1000"], clock),
    );
    const [soonest, found] = reply.items ?? [];
    if (Number(soonest?.text) >= 0) this.soonest = Math.min(this.soonest, Number(soonest?.text));
    this.use(database, found?.items?.map((key) => key.text ?? "") ?? []);
  }

  /** Gives the keys back to real time. */
  async end(clock?: Clock): Promise<void> {
    const anyHasTime = this.soonest < Infinity;
    if (this.unnamed.size > 0) await this.sweepAll(clock);
    this.soonest = Infinity;
    for (const [database, keys] of this.keys) {
      if (anyHasTime) await this.client.askIn(database, this.script(restore, [...keys.keys()], [], clock));
      // The next schedule will likely use the same keys, and then needs one sweep for all of them.
      this.keys.set(database, new Map([...keys].filter(([, used]) => used).map(([key]) => [key, false])));
    }
  }
}
