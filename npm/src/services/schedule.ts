// One schedule on real services. Its turns last until nothing can happen without the engine's word.

import { type Steps, until } from "../node/waiting.ts";
import { capture } from "../run/context.ts";
import type { Run } from "../run/run.ts";
import * as mistakes from "../text/mistakes.ts";
import { Calls } from "./calls.ts";
import type { Connection } from "./connection.ts";
import { asHocket } from "./lineage.ts";
import { crossing } from "./local.ts";
import { Plumbing } from "./plumbing.ts";
import { Statements } from "./statements.ts";
import { Waits } from "./waits.ts";

/** Runs a callback as the run's code, and then its microtasks. */
export type Callback = (work: () => void) => Steps;

/** A driver that has lost its connection waits up to so long before it opens another. */
const longestBackOff = 1000;

/** Gives the schedule whose code is running, if its I/O is to be searched. */
export type Searched = () => Schedule | undefined;

export class Schedule {
  readonly run: Run;
  readonly calls = new Calls();
  readonly plumbing: Plumbing;
  readonly statements: Statements;
  readonly waits: Waits;
  readonly connections: Set<Connection>;
  readonly callback: Callback;
  /** How many immediates this turn has set. */
  immediates = 0;
  /** Something has happened on a connection since the servers were last asked who waits. */
  private stirred = false;
  private readonly ioTimeout: number;

  constructor(run: Run, connections: Set<Connection>, callback: Callback) {
    this.run = run;
    this.connections = connections;
    this.callback = callback;
    this.plumbing = new Plumbing(() => run.session.wake?.());
    this.statements = new Statements(run, this.calls);
    this.waits = new Waits(connections);
    this.ioTimeout = run.session.options.ioTimeout ?? 4000;
  }

  /** Is called when something has come or gone out on a connection. */
  changed(): void {
    this.stirred = true;
    this.waits.changed();
  }

  /** Lets the turn last until all is quiet, and then tells the engine of its calls. */
  *endTurn(): Steps {
    const { run, statements, connections } = this;
    yield* this.settle();
    if (statements.lost) {
      statements.lost = false;
      yield* this.fireDriverTimers(longestBackOff);
    }
    if (run.session.mistake !== undefined) return;
    for (const connection of connections) {
      statements.update(connection, this.waits.blocked);
      if (connection.closed) connections.delete(connection);
    }
    this.calls.endTurn(run);
    this.immediates = 0;
  }

  /** Fires the timers that drivers have set in this schedule for up to so many milliseconds. */
  *fireDriverTimers(longest: number): Steps {
    for (const fire of this.plumbing.takeTimers(longest)) {
      yield* this.callback(() => capture(this.run.scope).runInAsyncScope(fire));
      yield* this.settle();
    }
  }

  /** Waits until all plumbing is done, and each statement is answered or blocked. */
  *settle(): Steps {
    const { plumbing, connections, waits, ioTimeout } = this;
    const { session } = this.run;
    const busy = () => plumbing.busy() ?? [...connections].find((one) => one.busy || crossing(one))?.site.service.name;
    while (session.mistake === undefined) {
      const quiet = yield* until(session, ioTimeout, () => busy() === undefined);
      if (!quiet) session.abandon(mistakes.neverQuiet(busy() ?? "", ioTimeout));
      if (session.mistake !== undefined) return;
      const next = plumbing.next([...connections].flatMap((connection) => connection.delivery ?? []));
      const unknown = waits.running().some((connection) => !waits.blocked.has(connection));
      if (next) yield* this.callback(next.deliver);
      else if (unknown || this.stirred) yield* this.awaitServers();
      else return;
    }
  }

  /** Waits for the servers' word on each statement, and then for the news that those have caused. */
  private *awaitServers(): Steps {
    const { waits, ioTimeout } = this;
    const { session } = this.run;
    // Most statements are answered sooner than a question about them would be.
    if (waits.expectsAnswer()) yield* until(session, 0, () => !waits.expectsAnswer());
    if (!waits.standsStill()) {
      const asking = asHocket(() => waits.settle(ioTimeout, () => session.mistake !== undefined));
      const report = (stuck: Connection | undefined) => {
        const statement = stuck?.running?.request.describe();
        if (stuck && statement) session.abandon(mistakes.neverEnds(statement, stuck.site.service.name, ioTimeout));
      };
      yield asking.then(report, (error) => session.abandon(mistakes.ofService("a server", error)));
    }
    const listeners = asHocket(() => [...this.connections].flatMap((connection) => connection.catchUp() ?? []));
    if (listeners.length > 0) yield Promise.allSettled(listeners);
    this.stirred = false;
  }
}
