import { Column, countBelow } from "./column.ts";
import { type Header, type Kind, kinds, type TraceEvent, type WrittenEvent } from "./event.ts";
import { type Messages, put, take } from "./messages.ts";
import { EventTable } from "./table.ts";

export interface TaskRecord {
  id: number;
  name: string;
  /** The events at which it became ready, running, waiting or finished. */
  changes: number[];
  /** Its occupy and vacate events on a core. */
  work: number[];
}

export interface ObjectRecord {
  id: number;
  name: string;
  /** "mutex", "channel", "cpu", "pool" and so on. */
  type: string;
  /** Its permits, capacity or lanes. */
  size: number;
  /** The occupy and vacate events of each lane that has any. */
  lanes: Map<number, number[]>;
  /** The events that gave it a value: its declaration, and each set. */
  values: number[];
  /** What is in it after the latest event. */
  messages: Messages;
}

/**
 * A run's events, indexed as they arrive. The debugger moves through it in steps: turns, or single
 * events in a trace that has no turns. Events are named by their index.
 */
export class Trace extends EventTable {
  readonly tasks = new Map<number, TaskRecord>();
  readonly objects = new Map<number, ObjectRecord>();
  /** The time of the latest event. */
  duration = 0;
  /** Hands over the trace as a file, once no more events will come. */
  close: (bytes: Blob) => void = () => {};
  readonly closed = new Promise<Blob>((resolve) => {
    this.close = resolve;
  });
  /** For each event, how many turns had begun. */
  readonly turn = new Column(Int32Array);
  /** For each recv event, its send event. */
  readonly sentAt = new Column(Int32Array);
  /** The events in which one task acts on another: spawn, wake, cancel and recv. */
  readonly links: number[] = [];
  /** Async code ran, so the top level is a step too: that before the first turn. */
  isAsync = false;
  /** It is of a search on real services, which the page cannot run. */
  onServices = false;
  /** Where the top level, each turn and each microtask begins. */
  readonly stops = [0];
  private readonly byKind = Object.fromEntries(kinds.map((kind) => [kind, [] as number[]])) as Record<Kind, number[]>;

  constructor(readonly header: Header) {
    super();
  }

  get turns(): number {
    return this.byKind.turn.length;
  }

  /** Whether its steps are turns, and not single events. */
  get byTurns(): boolean {
    return this.turns > 0 || this.isAsync;
  }

  get steps(): number {
    return this.byTurns ? this.turns : this.length;
  }

  /** The indexes of all events of one kind. */
  indexes(kind: Kind): readonly number[] {
    return this.byKind[kind];
  }

  /** The events of one kind that have happened at `cursor`; by default, all of them. */
  *events(kind: Kind, cursor = this.steps): Generator<TraceEvent> {
    const indexes = this.byKind[kind];
    const happened = countBelow(indexes, this.endOf(cursor));
    for (let place = 0; place < happened; place++) yield this.event(indexes[place] ?? 0);
  }

  /** How many events have happened at `cursor`: all those before the next step begins. */
  endOf(cursor: number): number {
    return this.byTurns ? (this.byKind.turn[cursor] ?? this.length) : Math.min(cursor, this.length);
  }

  /** The first cursor at which an event has happened. */
  stepOf(index: number): number {
    return this.byTurns ? this.turn.get(index) : index + 1;
  }

  /** The clock at `cursor`. */
  timeAt(cursor: number): number {
    return cursor >= this.steps ? this.duration : this.at.get(this.endOf(cursor) - 1);
  }

  taskName(id: number): string {
    return this.tasks.get(id)?.name ?? (id ? `task ${id}` : "top level");
  }

  /** The event that made a task, or -1 for the top level. */
  spawnOf(task: number): number {
    return this.tasks.get(task)?.changes[0] ?? -1;
  }

  /** "main", "call", "timer" or "strand" for a task of the event loop. */
  roleOf(task: number): string {
    return this.op.get(this.spawnOf(task));
  }

  /** Such as "postgres" if a task is a statement, which is a call of a real service; otherwise "". */
  protocolOf(task: number): string {
    const service = this.objects.get(this.object.get(this.spawnOf(task)));
    return service?.type === "service" ? this.text.get(service.values[0] ?? -1) : "";
  }

  objectName(id: number): string {
    return this.objects.get(id)?.name ?? "";
  }

  add(event: WrittenEvent): void {
    if (!this.store(event)) return;
    const index = this.length - 1;
    const kind = this.kind(index);
    this.byKind[kind].push(index);
    this.turn.set(index, this.turns);
    this.duration = Math.max(this.duration, this.at.get(index));
    if (kind === "turn" || kind === "microtask") this.stops.push(index);
    this.isAsync ||= kind === "begin" || kind === "microtask" || (kind === "spawn" && loopRoles.has(event.op));
    this.onServices ||= kind === "object" && event.op === "service" && Boolean(event.text);
    this.indexTask(kind, index);
    if (aboutObjects.has(kind)) this.indexObject(kind, index);
  }

  private indexTask(kind: Kind, index: number): void {
    const id = this.task.get(index);
    if (kind === "spawn") this.tasks.set(id, { id, name: this.name.get(index) || `task ${id}`, changes: [], work: [] });
    if (stateChanges.has(kind)) this.tasks.get(id)?.changes.push(index);
    const by = this.by.get(index);
    if (by && by !== id && linking.has(kind)) this.links.push(index);
  }

  private indexObject(kind: Kind, index: number): void {
    const object = this.objectAt(index);
    if (kind === "object" || kind === "set") object.values.push(index);
    else if (kind === "send") put(object.messages, index, this.op.get(index));
    else if (kind === "recv") this.sentAt.set(index, take(object.messages, this.value.get(index)) ?? index);
    else if (kind === "occupy" || kind === "vacate") {
      const lane = this.lane.get(index);
      const changes = object.lanes.get(lane) ?? [];
      // A vacate event need not repeat whose work it ends.
      const task = this.task.get(kind === "occupy" ? index : (changes.at(-1) ?? index));
      if (object.type === "cpu") this.tasks.get(task)?.work.push(index);
      changes.push(index);
      object.lanes.set(lane, changes);
    }
  }

  /** The object of an event. The first event to mention it declares it. */
  private objectAt(index: number): ObjectRecord {
    const id = this.object.get(index);
    let object = this.objects.get(id);
    if (!object) {
      const declared = this.kind(index) === "object" ? this.event(index) : { name: "", op: "pool", value: 0 };
      const name = declared.name || `${declared.op} ${id}`;
      object = {
        id,
        name,
        type: declared.op,
        size: declared.value,
        lanes: new Map(),
        values: [],
        messages: { sends: [], front: 0 },
      };
      this.objects.set(id, object);
    }
    return object;
  }
}

const loopRoles = new Set<unknown>(["main", "call", "timer", "strand"]);
const stateChanges = new Set<Kind>(["spawn", "turn", "yield", "wait", "wake", "end"]);
const aboutObjects = new Set<Kind>(["object", "set", "send", "recv", "occupy", "vacate"]);
const linking = new Set<Kind>(["spawn", "wake", "cancel", "recv"]);
