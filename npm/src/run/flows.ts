// Follows the calls of async functions in a traced run, so that a story can say "the second addVisit".
//
// V8 makes a promise when an async function is called and another at each await. Those are the only
// ones whose stack has no built-in, such as Promise.all, above the user's function.

import { inspect } from "node:util";
import { promiseHooks } from "node:v8";
import type { Engine } from "../engine/engine.ts";
import { here, isHockets, isUsers, type Place, placeIn, type Site, stackBelow } from "../text/places.ts";
import { type Branch, Branches } from "./branches.ts";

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

/** Where some code stood. */
export interface Origin {
  readonly flow: Flow;
  readonly place: Place | undefined;
  readonly branch?: Branch | undefined;
}

interface Made extends Origin {
  readonly kind: "call" | "await" | "other";
}

/** Taking a stack is slow, and a story shows little of a run this long. */
const maxPromises = 20_000;

export class Flows {
  current: Flow = { number: 0, name: "main" };
  readonly stop: () => void;
  readonly branches: Branches;
  private readonly engine: Engine;
  private readonly listening: () => boolean;
  private readonly made = new WeakMap<Promise<unknown>, Made>();
  private readonly left: Flow[] = [];
  private promises = 0;

  /** listening says whether the code that is running belongs to a turn of the traced run. */
  constructor(engine: Engine, listening: () => boolean) {
    this.engine = engine;
    this.branches = new Branches(engine);
    this.listening = listening;
    const init = (promise: Promise<unknown>, parent?: Promise<unknown>) => {
      if (!listening() || this.promises > maxPromises) return;
      this.promises++;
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

  /** Where the running code stands. */
  origin(): Origin {
    const flow = this.current;
    return { flow, place: (this.detailed ? here() : undefined) ?? flow.place };
  }

  /** The origin of a new async resource, if the user's code is on the stack. cause is that of the running one. */
  originOfResource(cause: Origin | undefined): Origin | undefined {
    const sites = stackBelow(this.originOfResource, 40);
    const place = placeIn(sites);
    if (!place) return undefined;
    const flow = this.current;
    // A callback of the user's goes on with the call that it was given to.
    const inherited = cause?.flow === flow ? cause.branch : undefined;
    return { flow, place, branch: inherited ?? this.branches.find(sites) };
  }

  /** Tells the engine where what it hears next comes from. */
  standAt(place: Place | undefined, flow = this.current): void {
    this.engine.go.at(flow.number, this.engine.place(place));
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
    const { engine, current } = this;
    const { place } = this.made.get(promise) as Made;
    const code = `${site.getFileName()}:${site.getEnclosingLineNumber()}:${site.getEnclosingColumnNumber()}`;
    if (!parent && !current.caller && !current.code && isHockets(below)) {
      Object.assign(current, { code, promise });
    } else if (!parent) {
      const name = site.getFunctionName()?.replace(/^.*\./, "") ?? "";
      this.standAt(place);
      this.current = { number: engine.go.enter(engine.text(name)), name, caller: current, code, promise, place };
      this.made.set(promise, { flow: this.current, place, kind: "call" });
    } else if (code === current.code && parent !== current.promise) {
      const awaited = this.made.get(parent);
      this.standAt(place);
      engine.go.wait(awaited?.kind === "call" ? 0 : engine.place(awaited?.place));
      this.made.set(promise, { flow: current, place, kind: "await" });
      current.place = place;
      this.current = current.caller ?? current;
    }
  }

  private resume(promise: Promise<unknown>): void {
    const made = this.made.get(promise);
    if (!made || !this.listening()) return;
    this.current = made.flow;
    if (made.kind !== "await") return;
    this.standAt(made.place);
    this.engine.go.proceed();
  }

  private leave(promise: Promise<unknown>): void {
    const made = this.made.get(promise);
    if (made?.kind !== "call" || made.flow !== this.current || !this.listening()) return;
    this.standAt(undefined);
    this.engine.go.leave();
    this.left.push(made.flow);
    this.current = made.flow.caller as Flow;
    this.made.set(promise, { ...made, flow: this.current, kind: "other" });
  }
}
