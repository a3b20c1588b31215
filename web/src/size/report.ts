// The JSON of POST /api/size. internal/engine/traffic and internal/engine/sizing document each field.

import type { Figure } from "../sweep/report.ts";

export interface Preview {
  format: string;
  columns: string[];
  rows: string[][];
  at: string;
  took: string;
  unit: string;
}

export interface Report {
  log: {
    batch: boolean;
    span: number;
    load?: number[];
    text: string[];
    example: { place: string; line: string; reading: string };
    notes: string[];
    skipped: number;
    problems: string[];
  };
  targets: { figure: string; limit: number }[];
  figures: (Figure & { minor?: boolean })[];
  answers: Answer[];
  points: Point[];
}

export interface Answer {
  scale: number;
  workers: number | null;
  knee?: number;
  remarks: string[];
  message: string;
}

export interface Point {
  scale: number;
  workers: number;
  target?: "meets" | "misses";
  figures: Record<string, number | undefined>;
  minor?: boolean;
}

export interface SizeLine {
  preview?: Preview;
  report?: Report;
  error?: string;
}
