// Sees to it that a schedule ends clean, also one that failed: no transaction is open, and no pool misses a connection.
//
// The engine lets a failed schedule run to its end, which is mostly enough. The rest is for code that waits for ever.

import { EventEmitter } from "node:events";
import { type Method, Patches } from "../node/patches.ts";
import { type Steps, until } from "../node/waiting.ts";
import { currentScope } from "../run/scope.ts";
import * as mistakes from "../text/mistakes.ts";
import type { Connection } from "./connection.ts";
import { asHocket } from "./lineage.ts";
import type { Schedule } from "./schedule.ts";

/** How long the requests of a search without a verdict get to end by themselves, in milliseconds. */
const lastWait = 500;

/** The connections that a schedule has left in a transaction, or with a statement under way. */
function dirty({ connections, statements, waits }: Schedule): Connection[] {
  const idles = (connection: Connection) => waits.blocked.get(connection)?.length === 0;
  const waiting = [...connections].filter((one) => one.queue.some(({ cause }) => cause) && !idles(one));
  return [...new Set([...statements.inTransaction, ...waiting])];
}

/** Looks at the transactions of a schedule that has ended well, or in a deadlock. */
export function checkTransactions({ run, statements }: Schedule, deadlocked: boolean): void {
  const open = statements.inTransaction;
  const name = open[0]?.site.service.name;
  if (name === undefined) return;
  if (deadlocked) run.session.hint = mistakes.heldConnections(open.length, name);
  else run.failWith(undefined, false, "", mistakes.openTransaction(name));
}

/** Lets the drivers' time-outs fire, so that code which waits for a pool gets an error and unwinds. */
export function* timeOutDrivers(schedule: Schedule): Steps {
  if (dirty(schedule).length > 0) yield* schedule.fireDriverTimers(Infinity);
}

/** Breaks connections, which ends their transactions, and sees to it that their pools forget them. */
export function* dropConnections(schedule: Schedule, connections = dirty(schedule)): Steps {
  if (connections.length === 0) return;
  const patches = new Patches();
  const emit = (original: Method<Client>): Method<Client> =>
    function (event, error, ...rest) {
      if (event !== "error" || currentScope()?.run !== schedule.run) return original.call(this, event, error, ...rest);
      const heard = this.listenerCount("error") > 0 && original.call(this, event, error, ...rest);
      release(this, error);
      return heard;
    };
  patches.wrap(EventEmitter.prototype, "emit", emit);
  try {
    yield* schedule.callback(() => {
      for (const connection of connections) connection.break();
    });
    yield* schedule.settle();
  } finally {
    patches.restore();
  }
}

type Client = EventEmitter & { release?(error: unknown): void };

/** A client of pg stays checked out until whoever has it lets go, which that code may never do. */
function release(client: Client, error: unknown): void {
  try {
    if ("processID" in client) client.release?.(error);
  } catch {
    // It has been released already.
  }
}

/** A consumer that still waits for data would take the next schedule's. */
export function leaveConsumers({ run, waits }: Schedule): void {
  for (const connection of waits.running()) {
    if (connection.openedBy === run) connection.silence();
    else run.session.abandon(mistakes.stillWaiting(connection.running?.request.describe() ?? ""));
  }
}

/** Cleans up after a search that has no verdict. stop makes all that the schedule sends go through at once. */
export function* giveUp(schedule: Schedule, stop: () => void): Steps {
  const { waits } = schedule;
  const { session } = schedule.run;
  const { mistake } = session;
  session.mistake = undefined;
  const stuck = waits.running().filter((connection) => !waits.blocked.has(connection));
  yield asHocket(() => Promise.allSettled(stuck.map(({ site, conversation }) => site.server.cancel?.(conversation))));
  const used = dirty(schedule);
  yield* schedule.callback(stop);
  const isOpen = ({ closed, queue, conversation }: Connection) =>
    !closed && (queue.length > 0 || conversation.inTransaction);
  yield* until(session, lastWait, () => !used.some(isOpen));
  yield* dropConnections(schedule, used.filter(isOpen));
  session.mistake = mistake;
}
