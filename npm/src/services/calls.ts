// The engine's side of a statement, a step on a file or a job of the thread pool.

import type { Touch } from "../protocols/protocol.ts";
import type { Job, Run } from "../run/run.ts";
import { compare, type Lineage } from "./lineage.ts";

/** A real service, as the engine knows it. */
export interface Service {
  /** What the service touches lies under this, which no other has. */
  readonly id: string;
  readonly name: string;
  readonly protocol: string;
  readonly within: number;
  readonly fails: number;
}

/** What a call does. */
export interface Operation {
  readonly service: Service;
  readonly cause: Lineage;
  /** The same in every schedule. */
  readonly verb: string;
  describe(): string;
  touches(): readonly Touch[];
  /** Makes it take effect. It owes an `answer`, in this turn unless the call is blocked. */
  arrive(call: RealCall): void;
  /** Hands the result to the caller, or fails it if the call or its reply was lost. */
  deliver(lost: boolean): void;
}

export class RealCall implements Job {
  readonly run: Run;
  readonly job: number;
  private readonly operation: Operation;
  private readonly calls: Calls;
  /** What the engine has been told that it touches: twice the number of a path's text, plus one for a write. */
  private readonly told = new Set<number>();

  constructor(calls: Calls, operation: Operation, server: number) {
    const { run, origin } = operation.cause;
    this.calls = calls;
    this.operation = operation;
    this.run = run;
    run.flows?.standAt(origin?.place, origin?.flow);
    const text = run.flows ? run.engine.text(operation.describe()) : 0;
    this.job = run.go.statement(server, run.engine.text(operation.verb), text);
    if (origin?.branch) run.flows?.branches.act(origin.flow, origin.branch, this.job);
    run.jobs[this.job] = this;
    this.touch(operation.touches());
  }

  /** Adds to what the call touches, on its own service or on another. */
  touch(touches: readonly Touch[], service = this.operation.service): void {
    const { go, engine } = this.run;
    for (const { path, write } of touches) {
      const text = engine.text(path.reduce((text, part) => `${text}${part}\0`, `${service.id}\0`));
      const mark = 2 * text + Number(write);
      if (!this.told.has(mark)) go.touch(this.job, text, write);
      this.told.add(mark);
    }
  }

  fire(): void {
    this.calls.current = this;
    this.touch(this.operation.touches());
    this.operation.arrive(this);
  }

  /** describe is called only for a trace. */
  answer(failed: boolean, describe: () => string): void {
    const { go, engine, flows } = this.run;
    this.calls.answers.push([this.job, () => go.settle(this.job, failed, flows ? engine.text(describe()) : 0)]);
  }

  reply(lost?: string): void {
    const { flows } = this.run;
    const { origin } = this.operation.cause;
    this.calls.current = this;
    if (flows && origin) flows.current = origin.flow;
    if (origin?.branch) flows?.branches.act(origin.flow, origin.branch);
    try {
      this.operation.deliver(lost !== undefined);
    } catch (error) {
      this.run.fail(error, "a callback");
    }
  }
}

/** The calls of one schedule. The engine hears of them when a turn ends, in an order that no timing can change. */
export class Calls {
  /** The call whose event this turn is. */
  current: RealCall | undefined;
  readonly answers: [job: number, tell: () => void][] = [];
  private readonly offers: [Operation, started: ((call: RealCall) => void) | undefined][] = [];
  private readonly servers = new Map<Service, number>();

  offer(operation: Operation, started?: (call: RealCall) => void): void {
    this.offers.push([operation, started]);
  }

  endTurn(run: Run): void {
    for (const [, tell] of this.answers.splice(0).sort(([a], [b]) => a - b)) tell();
    for (const [operation, started] of this.offers.splice(0).sort(([a], [b]) => compare(a.cause, b.cause))) {
      const call = new RealCall(this, operation, this.serverNumber(run, operation.service));
      started?.(call);
    }
    this.current = undefined;
  }

  private serverNumber({ go, engine }: Run, service: Service): number {
    const { name, protocol, within, fails } = service;
    const number = this.servers.get(service) ?? go.server(engine.text(name), engine.text(protocol), within, fails);
    this.servers.set(service, number);
    return number;
  }
}
