// One call of a remote service, from the caller to the service and back.

import type { Send } from "../../../internal/sharedjs/remote.ts";
import { clip, describeError, isThenable, show } from "../text/words.ts";
import { capture } from "./context.ts";
import type { Job, Scope, Service, Serving } from "./run.ts";

export class Call implements Job, Serving {
  readonly name: string;
  readonly service: Service;
  readonly promise: Promise<unknown>;
  waits = 0;
  real = false;
  settled = false;

  private readonly caller: Scope;
  private readonly scope: Scope;
  private readonly context;
  private readonly work: () => unknown;
  private readonly pack: (result: unknown) => unknown;
  private readonly job: number;
  private resolve!: (value: unknown) => void;
  private reject!: (error: unknown) => void;
  private result: unknown;
  private threw = false;

  /** The last four are those of a `Send`. */
  constructor(caller: Scope, service: Service, ...[name, work, args, pack]: Parameters<Send>) {
    const { run } = caller;
    this.name = name;
    this.service = service;
    this.caller = caller;
    this.work = work;
    this.pack = pack;
    this.scope = { run, call: this };
    this.context = capture(this.scope);
    this.promise = new Promise((resolve, reject) => {
      this.resolve = resolve;
      this.reject = reject;
    });
    if (caller.call) caller.call.waits++;
    run.standHere();
    const words = run.flows ? run.engine.text(clip(args.map(show).join(", "), 80)) : 0;
    this.job = run.go.call(run.serviceNumber(service), run.engine.text(name), words);
    run.jobs[this.job] = this;
  }

  get stalled(): boolean {
    return !this.settled && this.waits === 0;
  }

  fire(): void {
    const { run } = this.scope;
    if (run.flows) run.flows.current = { number: run.go.serve(), name: this.name };
    this.context.runInAsyncScope(this.serve, this);
    if (!this.settled) run.serving.add(this);
  }

  waitForCaller(callback: Promise<unknown>): void {
    const { run } = this.scope;
    const goOn = () => void this.waits--;
    this.waits++;
    callback.then(goOn, goOn);
    if (run.open) run.go.waitForCaller(this.job);
  }

  private serve(): void {
    try {
      const result = this.work();
      if (!isThenable(result)) this.settle(false, result);
      else Promise.resolve(result).then(this.settle.bind(this, false), this.settle.bind(this, true));
    } catch (error) {
      this.settle(true, error);
    }
  }

  private settle(threw: boolean, result: unknown): void {
    const { run } = this.scope;
    if (!run.mayAct(this.scope, `a call of ${this.name}`)) return;
    try {
      this.result = threw || Object(result) !== result ? result : this.pack(result);
    } catch (error) {
      this.settle(true, error); // from a getter, or what cannot be copied
      return;
    }
    run.exchanges?.add(this.name, true, this.result);
    this.threw = threw;
    this.settled = true;
    run.serving.delete(this);
    run.go.settle(this.job, threw, run.flows ? run.engine.text((threw ? describeError : show)(result)) : 0);
  }

  reply(lost?: string): void {
    if (this.caller.call) this.caller.call.waits--;
    if (lost) this.reject(Object.assign(new Error(lost), { name: "RemoteError" }));
    else if (this.threw) this.reject(this.result);
    else this.resolve(this.result);
  }
}
