// The JSON of internal/engine/capacity, which documents each field.

import type { ParamValue } from "../api.ts";
import { count, duration } from "../format.ts";

export interface Report {
  axes: { name: string; values: ParamValue[] }[];
  seeds: number;
  targets?: { text: string; figure: string; limit: number }[];
  minimise: string;
  figures: Figure[];
  points: Point[];
  answers?: { verdict: "met" | "none" | "unclear"; message: string }[];
}

export interface Figure {
  name: string;
  unit: string;
}

export interface Point {
  params: Record<string, ParamValue>;
  status: "steady" | "whole" | "unsettled" | "unstable" | "failed";
  message?: string;
  seed: number;
  figures: Record<string, Estimate | undefined>;
  theory?: Record<string, number | undefined>;
  target?: "meets" | "misses" | "unclear";
}

export interface Estimate {
  value: number;
  low?: number;
  high?: number;
}

/** A line of the answer to POST /api/sweep. */
export interface SweepLine {
  progress?: { done: number; total: number };
  report?: Report;
  error?: string;
  /** Says why the file does not compile. */
  result?: { message: string };
}

/** Three digits of a value, in its figure's unit. */
export function formatFigure(value: number, { unit }: Figure): string {
  const round = (x: number) => Number(x.toPrecision(3));
  if (unit === "ms") return duration(round(value));
  if (unit === "share") return `${round(100 * value)}%`;
  return `${Math.abs(value) < 1 ? round(value) : count(round(value))}${unit === "/s" ? unit : ""}`;
}

/** Words the swept parameters of a point, but for one. */
export function setting(report: Report, point: Point, except = ""): string {
  return report.axes
    .filter(({ name, values }) => name !== except && (values.length > 1 || name === report.minimise))
    .map(({ name }) => `${name}=${point.params[name]}`)
    .join(" ");
}

/** Whether a figure is missing because its point was unstable or failed. */
export function lacksFigures(point: Point | undefined, figure: Figure): boolean {
  return (point?.status === "unstable" || point?.status === "failed") && !point.figures[figure.name];
}
