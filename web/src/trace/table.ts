import { Column, TextColumn } from "./column.ts";
import { type Kind, kinds, type TraceEvent, type WrittenEvent } from "./event.ts";

const kindCodes = new Map<unknown, number>(kinds.map((kind, code) => [kind, code]));

/** Events, stored by column: millions of them fit where as many objects would not. */
export class EventTable {
  length = 0;
  readonly at = new Column(Float64Array);
  readonly task = new Column(Int32Array);
  readonly by = new Column(Int32Array);
  readonly object = new Column(Int32Array);
  readonly lane = new Column(Int32Array);
  readonly flow = new Column(Int32Array);
  readonly line = new Column(Int32Array);
  readonly due = new Column(Float64Array);
  readonly value = new Column(Float64Array);
  readonly op = new TextColumn();
  readonly name = new TextColumn();
  readonly text = new TextColumn();
  readonly file = new TextColumn();
  private readonly code = new Column(Uint8Array);
  private readonly awaited = new Map<number, number[]>();
  private readonly data = new Map<number, unknown>();

  kind(index: number): Kind {
    return kinds[this.code.get(index)] as Kind;
  }

  event(index: number): TraceEvent {
    return {
      index,
      kind: this.kind(index),
      at: this.at.get(index),
      task: this.task.get(index),
      by: this.by.get(index),
      op: this.op.get(index),
      object: this.object.get(index),
      lane: this.lane.get(index),
      flow: this.flow.get(index),
      tasks: this.awaited.get(index) ?? [],
      due: this.due.get(index),
      name: this.name.get(index),
      value: this.value.get(index),
      text: this.text.get(index),
      file: this.file.get(index),
      line: this.line.get(index),
      data: this.data.get(index),
    };
  }

  /** Stores an event, unless its kind is of a later release. */
  protected store(event: WrittenEvent): boolean {
    const code = kindCodes.get(event.kind);
    if (code === undefined) return false;
    const index = this.length++;
    this.code.set(index, code);
    this.at.set(index, event.at);
    this.task.set(index, event.task);
    this.by.set(index, event.by);
    this.object.set(index, event.object);
    this.lane.set(index, event.lane);
    this.flow.set(index, event.flow);
    this.line.set(index, event.line);
    this.due.set(index, event.due);
    this.value.set(index, event.value);
    this.op.set(index, event.op);
    this.name.set(index, event.name);
    this.text.set(index, event.text);
    this.file.set(index, event.file);
    if (Array.isArray(event.tasks)) this.awaited.set(index, event.tasks.map(Number));
    if (event.data !== undefined) this.data.set(index, event.data);
    return true;
  }
}
