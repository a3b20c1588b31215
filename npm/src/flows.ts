// Follows the calls of async functions in a traced run, so that a story can say "the second addVisit".
//
// V8 makes a promise when an async function is called and another at each await. Those are the only
// ones whose stack has no built-in, such as Promise.all, above the user's function.

import { inspect } from "node:util";
import { promiseHooks } from "node:v8";
import { isHockets, isUsers, type Place, placeIn, type Site, stackBelow } from "./places.ts";
import type { Run } from "./run.ts";
import { currentScope } from "./scope.ts";

export interface Flow {
  /** The engine's number for it. */
  readonly number: number;
  readonly name: string;
  /** A root, which is the body or a service, has none. */
  readonly caller?: Flow;
  /** Its async function and that function's promise. A root has them only if it is one. */
  code?: string;
  promise?: Promise<unknown>;
  place?: Place | undefined;
}

interface Made {
  readonly flow: Flow;
  readonly place: Place | undefined;
  readonly kind: "call" | "await" | "other";
}

/** Taking a stack is slow, and a story shows little of a run this long. */
const maxPromises = 20_000;

export class Flows {
  current: Flow = { number: 0, name: "main" };
  readonly stop: () => void;
  private readonly run: Run;
  private readonly made = new WeakMap<Promise<unknown>, Made>();
  private readonly left: Flow[] = [];
  private promises = 0;

  constructor(run: Run) {
    this.run = run;
    const init = (promise: Promise<unknown>, parent?: Promise<unknown>) => {
      if (currentScope()?.run !== run || !run.inTurn || ++this.promises > maxPromises) return;
      const sites = stackBelow(init, 24).filter((site) => site.getFileName() !== "node:internal/promise_hooks");
      this.made.set(promise, { flow: this.current, place: placeIn(sites), kind: "other" });
      if (sites[0] && isUsers(sites[0].getFileName())) this.note(promise, parent, sites[0], sites[1]);
    };
    const before = (promise: Promise<unknown>) => this.resume(promise);
    const settled = (promise: Promise<unknown>) => this.leave(promise);
    this.stop = promiseHooks.createHook({ init, before, settled }) as () => void;
  }

  /** Says whether places are still worth their time. */
  get detailed(): boolean {
    return this.promises <= maxPromises;
  }

  /** The flow that an error began in: the first of those that have just rejected with it. */
  thrower(error: unknown): Flow {
    const message = String((error as Error | undefined)?.message ?? error).split("\n", 1)[0] as string;
    const rejected = ({ promise }: Flow) => {
      const state = inspect(promise, { depth: 1, customInspect: false });
      return state.includes("<rejected>") && state.includes(message);
    };
    return this.left.slice(-50).find(rejected) ?? this.current;
  }

  private note(promise: Promise<unknown>, parent: Promise<unknown> | undefined, site: Site, below?: Site): void {
    const { run, current } = this;
    const { place } = this.made.get(promise) as Made;
    const code = `${site.getFileName()}:${site.getEnclosingLineNumber()}:${site.getEnclosingColumnNumber()}`;
    if (!parent && !current.caller && !current.code && isHockets(below)) {
      Object.assign(current, { code, promise });
    } else if (!parent) {
      const name = site.getFunctionName()?.replace(/^.*\./, "") ?? "";
      run.standAt(place);
      this.current = { number: run.go.enter(run.engine.text(name)), name, caller: current, code, promise, place };
      this.made.set(promise, { flow: this.current, place, kind: "call" });
    } else if (code === current.code && parent !== current.promise) {
      const awaited = this.made.get(parent);
      run.standAt(place);
      run.go.wait(awaited?.kind === "call" ? 0 : run.search.placeNumber(awaited?.place));
      this.made.set(promise, { flow: current, place, kind: "await" });
      current.place = place;
      this.current = current.caller ?? current;
    }
  }

  private resume(promise: Promise<unknown>): void {
    const made = this.made.get(promise);
    if (!made || !this.run.inTurn) return;
    this.current = made.flow;
    if (made.kind !== "await") return;
    this.run.standAt(made.place);
    this.run.go.proceed();
  }

  private leave(promise: Promise<unknown>): void {
    const made = this.made.get(promise);
    if (made?.kind !== "call" || made.flow !== this.current || !this.run.inTurn) return;
    this.run.standAt(undefined);
    this.run.go.leave();
    this.left.push(made.flow);
    this.current = made.flow.caller as Flow;
    this.made.set(promise, { ...made, flow: this.current, kind: "other" });
  }
}
