// The JSON of internal/playground/api/types.go, which documents each field.

export type ParamValue = number | string | boolean;

export interface Program {
  file: string;
  source: string;
  seed: number;
  params: Record<string, ParamValue>;
  faults: unknown[];
  files: Record<string, string>;
  imports: Record<string, string>;
}

export type Policy = "fifo" | "random";

export interface Steer {
  risk?: number;
  option?: number;
  turn: number;
  task: number;
  fault?: boolean;
}

export interface RunRequest extends Program {
  policy: Policy;
  replay?: string;
  steer?: Steer;
}

export interface RunResult {
  verdict: string;
  message: string;
  problems: Problem[] | null;
  params: Param[] | null;
  turns: number;
  truncated?: boolean;
  outcome?: unknown;
  replay?: string;
  jobs?: Job[];
  processor?: { tasks: number; mean: Times };
  pools?: PoolSummary[];
}

/** As in internal/engine/capacity/summary.go. */
export interface PoolSummary {
  object: number;
  name: string;
  from: number;
  to: number;
  ended: Record<string, number>;
  busy?: number;
  meanQueue?: number;
  peakQueue: number;
  distributions: Distribution[];
}

export interface Distribution {
  name: string;
  p50: number;
  p95: number;
  p99: number;
  start: number;
  width: number;
  bins: number[];
}

export interface Problem {
  file: string;
  line: number;
  column: number;
  message: string;
  warning?: boolean;
}

export interface Param {
  name: string;
  default: ParamValue;
  value: ParamValue;
  min?: number;
  max?: number;
  step?: number;
  choices?: ParamValue[];
}

export interface Job extends Times {
  task: number;
  name: string;
}

export interface Times {
  work: number;
  turnaround: number;
  waiting: number;
  response: number;
}

export interface ExploreReport {
  verdict: "pass" | "failure" | "inconclusive";
  message: string;
  schedules: number;
  outcomes: Outcome[] | null;
  failure?: Failure;
}

/** As in examples/challenges/judge.go. */
export interface Judgement {
  accepted: boolean;
  reason: string;
  story?: Step[];
  own?: ExploreReport;
}

export interface Outcome {
  value: unknown;
  count: number;
  replay: string;
}

export interface Failure {
  kind: string;
  message: string;
  replay: string;
  turns: number;
  preemptions: number;
  story: Step[] | null;
  race?: { text: string; accesses: [Step, Step] };
}

export interface Step {
  turn: number;
  task: number;
  text: string;
  file?: string;
  line?: number;
}
