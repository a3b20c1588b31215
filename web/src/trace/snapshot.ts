import { type Messages, put, take } from "./messages.ts";
import type { Trace } from "./trace.ts";

export interface ObjectState {
  /** The tasks that hold it, with how many permits each. */
  holders: Map<number, number>;
  permits: number;
  messages: Messages;
  closed: boolean;
  /** The event with its present value, and the occupy event of each busy lane. */
  value: number;
  busy: Map<number, number>;
  gauges: Map<string, number>;
  /** How many of a service's calls have been lost. */
  lost: number;
}

/** The state of a run after some of its events. */
export interface Snapshot {
  /** How many events have been applied. */
  end: number;
  /** Each task's latest change of state, and its latest event with a source line. */
  tasks: Map<number, { change: number; place: number }>;
  /** In the order of the queue. */
  ready: Set<number>;
  /** In order of arrival. */
  waiting: Set<number>;
  objects: Map<number, ObjectState>;
  /** The remote calls under way, and how far those have got that have arrived. */
  calls: Set<number>;
  arrived: Map<number, "served" | "answered">;
  /** The await event of each flow that waits. A task's own code has minus its id. */
  awaits: Map<number, number>;
}

const checkpointEvery = 50_000;

/** Replays one trace. Going forward continues, and going back starts at a checkpoint. */
class Replayer {
  private now: Snapshot = {
    end: 0,
    tasks: new Map(),
    ready: new Set(),
    waiting: new Set(),
    objects: new Map(),
    calls: new Set(),
    arrived: new Map(),
    awaits: new Map(),
  };
  private readonly checkpoints = [structuredClone(this.now)];

  constructor(private readonly trace: Trace) {}

  to(end: number): Snapshot {
    const checkpoint = this.checkpoints.findLast((saved) => saved.end <= end) as Snapshot;
    if (end < this.now.end || checkpoint.end > this.now.end) this.now = structuredClone(checkpoint);
    let saved = this.checkpoints.at(-1)?.end ?? 0;
    while (this.now.end < end) {
      this.apply(this.now.end++);
      // A copy costs as much as many events for each thing in it.
      if (this.now.end - saved > checkpointEvery + 50 * (this.now.tasks.size + this.now.objects.size)) {
        this.checkpoints.push(structuredClone(this.now));
        saved = this.now.end;
      }
    }
    return this.now;
  }

  private apply(index: number): void {
    const { ready, waiting } = this.now;
    const id = this.trace.task.get(index);
    if (this.trace.isAsync) this.applyToLoop(index, id);
    switch (this.trace.kind(index)) {
      case "spawn":
      case "yield":
        ready.add(id);
        break;
      case "wake":
        waiting.delete(id);
        ready.add(id);
        break;
      case "wait":
        ready.delete(id);
        waiting.add(id);
        break;
      case "turn":
      case "continue":
      case "end":
        waiting.delete(id);
        ready.delete(id);
        break;
      default:
        this.applyToObject(index);
        return;
    }
    const task = this.now.tasks.get(id) ?? { change: index, place: index };
    task.change = index;
    if (this.trace.line.get(index)) task.place = index;
    this.now.tasks.set(id, task);
  }

  private applyToLoop(index: number, task: number): void {
    const { trace } = this;
    const { calls, arrived, awaits } = this.now;
    const [kind, op, flow] = [trace.kind(index), trace.op.get(index), trace.flow.get(index) || -task];
    if (kind === "await") awaits.set(flow, index);
    else if (kind === "resume") awaits.delete(flow);
    else if (kind === "spawn" && op === "call") calls.add(task);
    else if (kind === "reply" || kind === "end" || (kind === "arrive" && op === "lost")) {
      calls.delete(task);
      arrived.delete(task);
    } else if (kind === "arrive") arrived.set(task, "served");
    else if (op === "reply" && calls.has(task)) arrived.set(task, "answered");
  }

  private applyToObject(index: number): void {
    const { trace } = this;
    const id = trace.object.get(index);
    if (!trace.objects.has(id)) return;
    const object = this.now.objects.get(id) ?? freshObject(index, trace.objects.get(id)?.size ?? 0);
    this.now.objects.set(id, object);
    const kind = trace.kind(index);
    if (kind === "acquire" || kind === "release") {
      object.permits = trace.value.get(index);
      changeHolder(object.holders, trace.task.get(index), kind === "acquire");
    } else if (kind === "send") put(object.messages, index, trace.op.get(index));
    else if (kind === "recv") take(object.messages, trace.value.get(index));
    else if (kind === "close") object.closed = true;
    else if (kind === "set") object.value = index;
    else if (kind === "occupy") object.busy.set(trace.lane.get(index), index);
    else if (kind === "vacate") object.busy.delete(trace.lane.get(index));
    else if (trace.op.get(index) === "lost" && (kind === "arrive" || kind === "reply")) object.lost++;
    else if (kind === "gauge") object.gauges.set(trace.name.get(index), trace.value.get(index));
  }
}

function freshObject(value: number, permits: number): ObjectState {
  return {
    holders: new Map(),
    permits,
    messages: { sends: [], front: 0 },
    closed: false,
    value,
    busy: new Map(),
    gauges: new Map(),
    lost: 0,
  };
}

/** A semaphore that is released by a task without a permit is a signal, which nobody holds. */
function changeHolder(holders: Map<number, number>, task: number, acquired: boolean): void {
  const held = (holders.get(task) ?? 0) + (acquired ? 1 : -1);
  if (held > 0) holders.set(task, held);
  else if (held === 0) holders.delete(task);
  else holders.clear();
}

const replayers = new WeakMap<Trace, Replayer>();

/** The state at `cursor`. It is valid until the next call for the same trace. */
export function snapshotAt(trace: Trace, cursor: number): Snapshot {
  return snapshotUpTo(trace, trace.endOf(cursor));
}

/** The same, after so many events. */
export function snapshotUpTo(trace: Trace, end: number): Snapshot {
  const replayer = replayers.get(trace) ?? new Replayer(trace);
  replayers.set(trace, replayer);
  return replayer.to(end);
}
