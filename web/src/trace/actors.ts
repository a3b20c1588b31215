// Who does what in a trace of async code. An actor is a call that overlaps with another, a task, a service,
// or the timers. The engine says which calls overlap; this only sorts the events under them.

import { duration } from "../format.ts";
import type { Trace } from "./trace.ts";

export interface Actor {
  name: string;
  /** Which of the task colours it has. Services and the timers have 0. */
  tint: number;
  /** The task that it is, or 0. */
  task: number;
  /** Its first event in each turn that it takes part in. */
  marks: number[];
  /** The event with which it ended, or -1. */
  ended: number;
}

/** One leg of a remote call: from an event of one actor to an event of another. */
export interface Leg {
  from: number;
  to: number;
  lost: boolean;
}

/** With more calls than this, the later ones share a lane for each function. */
const mostOwnLanes = 20;
const loopTasks = new Set(["call", "timer", "strand"]);
const ownSteps = new Set(["await", "start", "reply"]);

export class Actors {
  readonly all: Actor[];
  readonly legs: Leg[] = [];
  /** Whose code ran last, and so failed the run if it did. */
  last: Actor | undefined;
  private readonly byKey = new Map<string, Actor>();
  private readonly byFlow = new Map<number, Actor>();
  /** The calls of a server in the same process. Each has a lane, on which its handler runs. */
  private readonly requests = new Map<number, Actor>();
  /** The flows whose end leaves their lane empty. */
  private readonly outermost = new Set<number>();
  /** The tasks that run async code. The others are drawn as in any trace. */
  private readonly involved = new Set([0]);

  constructor(private readonly trace: Trace) {
    for (const kind of ["begin", "continue", "await"] as const) {
      for (const index of trace.indexes(kind)) this.involved.add(trace.task.get(index));
    }
    this.sortFlows();
    const latest = new Map<number, number>();
    for (let index = 0; index < trace.length; index++) this.take(index, latest);
    const used = [...this.byKey.values()].filter(({ marks }) => marks.length > 0);
    const rank = ({ tint, task, name }: Actor) => (task || name === trace.taskName(0) ? 0 : tint ? 1 : 2);
    this.all = used.sort((a, b) => rank(a) - rank(b));
  }

  /** Whether a task has no lane of its own. */
  covers(task: number): boolean {
    return this.involved.has(task) || loopTasks.has(this.trace.roleOf(task));
  }

  /** Whether a task is a call of a real service outside the process. It is drawn on its sender's lane. */
  isStatement(task: number): boolean {
    return this.trace.onServices && this.trace.protocolOf(task) !== "" && !this.requests.has(task);
  }

  /** Whose code a flow of a task is. */
  of(task: number, flow = 0): Actor | undefined {
    const { trace } = this;
    const role = trace.roleOf(task);
    if (flow) return this.byFlow.get(flow);
    if (role === "strand") return this.callerOf(task);
    if (role === "timer") return this.named("timers", "timers", 0);
    if (role === "call") {
      if (trace.protocolOf(task)) return this.requests.get(task) ?? this.callerOf(task);
      const service = trace.object.get(trace.spawnOf(task));
      return this.named(`service ${service}`, trace.objectName(service), 0);
    }
    return this.covers(task) ? this.named(`task ${task}`, trace.taskName(task), task || 1, task) : undefined;
  }

  /** Who made a call, set a timer, or awaited a strand's operation. */
  callerOf(task: number): Actor | undefined {
    const spawn = this.trace.spawnOf(task);
    return this.of(this.trace.by.get(spawn), this.trace.flow.get(spawn));
  }

  /** Whose lane an event is on. */
  at(index: number): Actor | undefined {
    const { trace } = this;
    const [kind, task, flow] = [trace.kind(index), trace.task.get(index), trace.flow.get(index)];
    const role = trace.roleOf(task);
    switch (kind) {
      case "spawn":
        if (this.isStatement(task)) return undefined;
        return role === "call" || role === "timer" ? this.callerOf(task) : undefined;
      case "reply":
        return this.callerOf(task);
      case "arrive":
        return this.of(task);
      case "turn":
        return role === "strand" || role === "call" ? undefined : this.of(task);
      case "yield":
      case "wait":
        if (this.isStatement(task)) return undefined;
        if (trace.op.get(index) === "reply") return this.of(task);
        return ownSteps.has(trace.op.get(index)) ? undefined : this.of(task, flow);
      case "end":
        return loopTasks.has(role) ? undefined : this.of(task);
      case "begin":
      case "resume":
      case "await":
      case "finish":
      case "print":
        return this.of(task, flow);
      default:
        return undefined;
    }
  }

  private named(key: string, name: string, tint: number, task = 0): Actor {
    const actor = this.byKey.get(key) ?? { name, tint, task, marks: [], ended: -1 };
    this.byKey.set(key, actor);
    return actor;
  }

  private sortFlows(): void {
    const { trace } = this;
    const overlapping = new Set(trace.indexes("overlap").map((index) => trace.flow.get(index)));
    const namesakes = new Map<string, Actor[]>();
    let lanes = 0;
    for (const index of trace.indexes("begin")) {
      const [flow, task, caller] = [trace.flow.get(index), trace.task.get(index), trace.by.get(index)];
      const name = flowName(trace, index);
      const lane = (key: string, title: string) => this.named(key, title, this.byKey.get(key)?.tint ?? ++lanes + 1);
      let actor = this.byFlow.get(caller);
      if (!actor && trace.protocolOf(task)) {
        const title = trace.text.get(trace.spawnOf(task));
        actor = lane(`request ${task}`, title);
        if (!this.requests.has(task)) namesakes.set(title, [...(namesakes.get(title) ?? []), actor]);
        this.requests.set(task, actor);
      } else if (overlapping.has(flow) && lanes < mostOwnLanes) {
        actor = lane(`flow ${flow}`, name);
        namesakes.set(name, [...(namesakes.get(name) ?? []), actor]);
      } else if (overlapping.has(flow)) actor = lane(`rest ${name}`, `more ${name}`);
      else if (!actor && (task === 0 || trace.roleOf(task) === "main")) actor = lane(`calls ${name}`, name);
      if (actor !== this.byFlow.get(caller)) this.outermost.add(flow);
      actor ??= this.of(task);
      if (actor) this.byFlow.set(flow, actor);
    }
    for (const actors of namesakes.values()) {
      if (actors.length > 1) for (const [place, actor] of actors.entries()) actor.name += ` ${place + 1}`;
    }
  }

  /** `latest` has the event at which each call was last sent on its way. */
  private take(index: number, latest: Map<number, number>): void {
    const { trace } = this;
    const actor = this.at(index);
    if (!actor) return;
    const [kind, task, last] = [trace.kind(index), trace.task.get(index), actor.marks.at(-1)];
    if (last === undefined || trace.turn.get(last) !== trace.turn.get(index)) actor.marks.push(index);
    actor.ended = kind === "end" || (kind === "finish" && this.outermost.has(trace.flow.get(index))) ? index : -1;
    if (kind !== "finish" && kind !== "end") this.last = actor;
    if ((kind === "arrive" || kind === "reply") && !this.isStatement(task)) {
      this.legs.push({ from: latest.get(task) ?? index, to: index, lost: trace.op.get(index) === "lost" });
    }
    if (trace.roleOf(task) === "call") latest.set(task, index);
  }
}

const known = new WeakMap<Trace, { length: number; actors: Actors }>();

export function actorsOf(trace: Trace): Actors {
  const found = known.get(trace);
  if (found?.length === trace.length) return found.actors;
  const actors = new Actors(trace);
  known.set(trace, { length: trace.length, actors });
  return actors;
}

/** The name of the function that a begin event calls. */
export function flowName(trace: Trace, begin: number): string {
  return trace.name.get(begin) || `call on line ${trace.line.get(begin)}`;
}

/** A remote call as its source might have it, or a timer by its delay. */
export function eventName(trace: Trace, task: number): string {
  const { op, name, text, value } = trace.event(trace.spawnOf(task));
  if (op === "call") return trace.protocolOf(task) ? text : `${name}(${text})`;
  return op === "timer" && value ? `${duration(value)} timer` : trace.taskName(task);
}

/** What an actor does in an event, as a verb and the rest; nothing if that is not worth telling. */
export function deedAt(trace: Trace, index: number): [verb: string, rest: string] | undefined {
  const { kind, task, op, text, object } = trace.event(index);
  if (kind === "spawn") return [op === "call" ? "calls" : "sets", eventName(trace, task)];
  if (kind === "arrive") return [op === "lost" ? "lost:" : "", eventName(trace, task)];
  if (kind === "reply") return op === "lost" ? ["reply lost", ""] : ["gets", text === "undefined" ? "reply" : text];
  if (kind === "print") return ["prints", text];
  if (kind === "turn" && trace.roleOf(task) === "timer") return ["", eventName(trace, task)];
  if ((kind === "yield" || kind === "wait") && op !== "reply") return [op || "yield", trace.objectName(object)];
  return undefined;
}

/** How far into one turn to look for what was done. */
const longestTurn = 2000;

/** What an actor does in the turn of one of its marks. */
export function deedsFrom(trace: Trace, mark: number): [verb: string, rest: string][] {
  const actors = actorsOf(trace);
  const [actor, end] = [actors.at(mark), Math.min(trace.endOf(trace.stepOf(mark)), mark + longestTurn)];
  const deeds = [];
  for (let index = mark; index < end && deeds.length < 6; index++) {
    const deed = actors.at(index) === actor && deedAt(trace, index);
    if (deed) deeds.push(deed);
  }
  return deeds;
}
