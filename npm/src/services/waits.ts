// Waits until each statement that a server has is either answered or, by the server's own word, blocked.

import { clearTimeout, setTimeout } from "../node/timers.ts";
import { inCycles, waitsFor } from "../protocols/cycles.ts";
import type { Conversation, Wait } from "../protocols/protocol.ts";
import type { Connection, Exchange } from "./connection.ts";

/** How often a server is asked without a pause, about a statement that is likely to wait. */
const quickQuestions = 4;
/** The longest pause between two questions to a server, in milliseconds. */
const longestPause = 50;

export class Waits {
  /** The connections whose statement is blocked, with those that hold what it waits for. */
  readonly blocked = new Map<Connection, Connection[]>();
  private readonly connections: ReadonlySet<Connection>;
  private wake: (() => void) | undefined;
  /** The releases of the connections to the waiters' servers, when those were last asked. */
  private readonly releasesAsked = new Map<Connection, number | undefined>();
  /** The statements that were expected to be answered without a wait. */
  private readonly expected = new WeakSet<Exchange>();

  constructor(connections: ReadonlySet<Connection>) {
    this.connections = connections;
  }

  /** The connections with a statement at a server outside the process. */
  running(): Connection[] {
    return [...this.connections].filter(
      (connection) => connection.running && !connection.site.local && !connection.peer,
    );
  }

  /** Says whether the servers' last word still holds: the same statements wait, and nobody has let go of anything. */
  standsStill(): boolean {
    const running = this.running();
    const allBlocked = running.length === this.blocked.size && running.every((one) => this.blocked.has(one));
    if (!allBlocked || running.length === 0) return allBlocked;
    const peers = this.peersOf(running);
    const isAsBefore = (peer: Connection) =>
      (peer.conversation.releases ?? Number.NaN) === this.releasesAsked.get(peer);
    return peers.length === this.releasesAsked.size && peers.every(isAsBefore);
  }

  /** The connections to the same servers as these. */
  private peersOf(some: Connection[]): Connection[] {
    return [...this.connections].filter(({ site }) => some.some((one) => one.site.server === site.server));
  }

  /** Says whether a statement is under way that nothing known could hold up. */
  expectsAnswer(): boolean {
    const expected = this.running().filter((connection) => !this.blocked.has(connection) && !this.mayWait(connection));
    for (const { running } of expected) this.expected.add(running as Exchange);
    return expected.length > 0;
  }

  /** One that waits for the connection has asked for the same locks, and seldom holds them. */
  private mayWait(connection: Connection): boolean {
    const { conversation, site, running } = connection;
    const isInTheWay = (other: Connection) =>
      !waitsFor(this.blocked, other, connection) && conversation.mayWaitFor?.(other.conversation);
    return this.peersOf([connection]).some(isInTheWay) || site.waitUnannounced.has(running?.request.verb ?? "");
  }

  /** Is called when an answer may have come. */
  changed(): void {
    this.wake?.();
  }

  /** Gives the connection whose statement has not ended after so many milliseconds, if there is one. */
  async settle(patience: number, stopped: () => boolean): Promise<Connection | undefined> {
    let pause = 1;
    let waited = 0;
    let questions = 0;
    while (!stopped()) {
      const running = this.running();
      for (const connection of this.blocked.keys()) if (!running.includes(connection)) this.blocked.delete(connection);
      if (running.length === 0) return undefined;
      const unchanged = () => running.every((connection) => connection.running);
      const fresh = running.find((connection) => !this.blocked.has(connection));
      if ((fresh || this.deadlocked()) && questions >= quickQuestions) {
        if (waited >= patience) return fresh ?? running[0];
        await this.pause(pause, unchanged);
        if (!unchanged()) continue;
        waited += pause;
        pause = Math.min(2 * pause, longestPause);
      }
      await this.ask(running);
      questions++;
      if (unchanged() && this.blocked.size === running.length && !this.deadlocked()) return undefined;
    }
    return undefined;
  }

  private async ask(running: Connection[]): Promise<void> {
    const found = new Map<Connection, Connection[]>();
    this.releasesAsked.clear();
    for (const peer of this.peersOf(running)) this.releasesAsked.set(peer, peer.conversation.releases);
    for (const server of new Set(running.map(({ site }) => site.server))) {
      // A connection that the schedule has not used is an outsider, such as another test's.
      const isAt = ({ site, closed, cause }: Connection) => site.server === server && !closed && cause !== undefined;
      const all = new Map(
        [...this.connections].filter(isAt).map((connection) => [connection.conversation, connection]),
      );
      const busy = running.filter(isAt).map(({ conversation }) => conversation);
      const waits: Map<Conversation, Wait> = await server.waits(busy, [...all.keys()]);
      for (const [waiter, { holders }] of waits) {
        found.set(
          all.get(waiter) as Connection,
          holders.flatMap((holder) => all.get(holder) ?? []),
        );
      }
    }
    this.blocked.clear();
    for (const [waiter, holders] of found) {
      this.blocked.set(waiter, holders);
      const { running, site } = waiter;
      if (running && this.expected.has(running)) site.waitUnannounced.add(running.request.verb);
    }
  }

  /** A circle of waits is the server's to break. */
  private deadlocked(): boolean {
    return inCycles(this.blocked).length > 0;
  }

  private pause(ms: number, unchanged: () => boolean): Promise<void> {
    return new Promise((resolve) => {
      const end = () => {
        clearTimeout(timer);
        this.wake = undefined;
        resolve();
      };
      const timer = setTimeout(end, ms);
      this.wake = () => void (unchanged() || end());
    });
  }
}
