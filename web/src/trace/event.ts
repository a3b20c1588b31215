// The JSON of core/trace, which documents each kind and field.

export const kinds = [
  "spawn",
  "turn",
  "yield",
  "wait",
  "wake",
  "cancel",
  "end",
  "print",
  "object",
  "acquire",
  "release",
  "send",
  "recv",
  "close",
  "set",
  "fault",
  "risk",
  "occupy",
  "vacate",
  "gauge",
  "sample",
  "note",
  "begin",
  "overlap",
  "await",
  "resume",
  "finish",
  "microtask",
  "continue",
  "arrive",
  "reply",
  "stuck",
  "verdict",
] as const;

export type Kind = (typeof kinds)[number];

/** An event with every field present: those that the file leaves out are zero. */
export interface TraceEvent {
  /** Its place in the trace, from 0. */
  index: number;
  kind: Kind;
  at: number;
  task: number;
  by: number;
  op: string;
  object: number;
  lane: number;
  flow: number;
  tasks: number[];
  due: number;
  name: string;
  value: number;
  text: string;
  file: string;
  line: number;
  data: unknown;
}

export type WrittenEvent = Partial<TraceEvent>;

export interface Header {
  file?: string;
  source?: string;
  /** The other files that its events have lines of, by path. */
  imports?: unknown;
  real?: boolean;
}
