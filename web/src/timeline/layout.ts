import { type Actor, actorsOf } from "../trace/actors.ts";
import { partition } from "../trace/column.ts";
import type { Trace } from "../trace/trace.ts";
import { textWidth } from "./pen.ts";
import { type Lane, lanesOf } from "./rows.ts";

export type Axis = "turns" | "time";

export const axisHeight = 28;
const rightMargin = 26;
const widestTurn = 132;
const measuredNames = 100;
/** Lanes get thinner to stay within this height, as far as they can. */
const roomForLanes = 250;

/** Where things are on the timeline: its lanes, and the part of the axis that is in view. */
export class Layout {
  readonly lanes: Lane[];
  readonly laneHeight: number;
  readonly rows = new Map<number, number>();
  /** The room before the first turn, in which the top level of async code is drawn. */
  readonly lead: number;
  /** Where the run ends on the axis; and the axis's length, which is never 0. */
  readonly end: number;
  readonly extent: number;
  width = 0;
  height = 0;
  scrollTop = 0;
  /** The position at the left edge, and how many times the whole run is magnified. */
  start = 0;
  zoom = 1;
  private readonly nameWidth: number;

  constructor(
    readonly trace: Trace,
    readonly axis: Axis,
  ) {
    this.lanes = lanesOf(trace);
    const tallest = innerHeight < 700 ? 40 : 62;
    this.laneHeight = Math.max(24, Math.min(tallest, Math.floor(roomForLanes / this.lanes.length)));
    this.lead = Number(axis === "turns" && trace.isAsync);
    this.end = axis === "turns" ? this.lead + trace.turns : trace.duration;
    this.extent = this.end || 1;
    const names = [...this.lanes.slice(0, measuredNames), ...this.lanes.slice(measuredNames).slice(-9)].map(
      ({ name }) => name.slice(0, 50),
    );
    this.nameWidth = Math.max(...["turn", ...names].map((name) => textWidth(name, 12)));
    this.lanes.forEach((lane, row) => {
      for (const { id } of lane.tasks) this.rows.set(id, row);
      if (lane.actor?.task) this.rows.set(lane.actor.task, row);
    });
  }

  rowOf(actor: Actor | undefined): number {
    return this.lanes.findIndex((lane) => lane.actor === actor);
  }

  /** The row on which a step begins. */
  rowOfStep(step: number): number | undefined {
    const { trace } = this;
    const first = trace.endOf(step - 1);
    const actor = trace.isAsync && (actorsOf(trace).at(first) ?? actorsOf(trace).at(first + 1));
    return actor ? this.rowOf(actor) : this.rows.get(trace.task.get(first));
  }

  get fullHeight(): number {
    return axisHeight + this.lanes.length * this.laneHeight + 6;
  }

  /** The width of the names, and so the left edge of the plot. */
  get left(): number {
    return Math.round(Math.min(this.nameWidth + 48, 170, this.width * 0.3));
  }

  /** Pixels for each turn or millisecond. */
  get scale(): number {
    const fitted = Math.max(1, this.width - this.left - rightMargin) / this.extent;
    return (this.axis === "turns" ? Math.min(fitted, widestTurn) : fitted) * this.zoom;
  }

  /** How much of the axis is in view. */
  get span(): number {
    return (this.width - this.left - rightMargin) / this.scale;
  }

  /** An event's position on the axis. Turn n reaches from n - 1 to n. */
  position(index: number): number {
    if (this.axis === "time") return this.trace.at.get(index);
    return this.lead + this.trace.turn.get(index) - (this.trace.kind(index) === "turn" ? 1 : 0);
  }

  cursorPosition(cursor: number): number {
    return this.axis === "time" ? this.trace.timeAt(cursor) : this.lead + cursor;
  }

  x(position: number): number {
    return this.left + 4 + (position - this.start) * this.scale;
  }

  eventX(index: number): number {
    return this.x(this.position(index));
  }

  /** The left and right edge of the turn in which an event happened. */
  edges(index: number): [number, number] {
    if (this.axis === "time") return [this.eventX(index) - 1, this.eventX(index) + 1.5];
    const right = this.x(this.cursorPosition(this.trace.stepOf(index)));
    return [right - this.scale, right];
  }

  positionAt(x: number): number {
    return this.start + (x - this.left - 4) / this.scale;
  }

  /** The middle of a row. */
  y(row: number): number {
    return axisHeight + (row + 0.5) * this.laneHeight - this.scrollTop;
  }

  rowAt(y: number): number {
    return Math.floor((y - axisHeight + this.scrollTop) / this.laneHeight);
  }

  /** How many of `events` lie left of `x`. */
  countLeftOf(events: readonly number[], x: number, from = 0): number {
    return partition(events.length, (place) => this.eventX(events[place] ?? 0) < x, from);
  }

  panTo(start: number): void {
    this.start = Math.max(0, Math.min(start, this.extent - this.span));
  }

  /** Magnifies around the point `x`. */
  zoomBy(factor: number, x: number): void {
    const anchor = this.positionAt(x);
    const closest = this.axis === "turns" ? (2 * widestTurn * this.zoom) / this.scale : this.extent * 1000;
    this.zoom = Math.max(1, Math.min(this.zoom * factor, closest));
    this.panTo(this.start + anchor - this.positionAt(x));
  }
}
