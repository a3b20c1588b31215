// The methods of the console that are made of its plain ones.
import { consoleAssert, type InspectOptions, indent, inspect, widthOf } from "host";

const counts = new Map<string, number>();
const timers = new Map<string, number>();

function logTime(label: string, ...values: unknown[]): void {
  const start = timers.get(label);
  if (start === undefined) return void console.warn(`Warning: No such label '${label}'`);
  const ms = performance.now() - start;
  console.log("%s: %s", label, ms < 1000 ? `${Number(ms.toFixed(3))}ms` : `${(ms / 1000).toFixed(3)}s`, ...values);
}

function group(...values: unknown[]): void {
  if (values.length > 0) console.log(...values);
  indent(2);
}

const isObject = (value: unknown): value is Record<string, unknown> => Object(value) === value;

function cell(value: unknown): string {
  const depth = isObject(value) && !Array.isArray(value) && Object.keys(value).length > 2 ? -1 : 0;
  return inspect(value, { depth, maxArrayLength: 3, breakLength: Number.POSITIVE_INFINITY });
}

/** The heads of a table, and then its rows. */
function tableOf(data: object, wanted?: string[]): string[][] {
  if (data instanceof Map)
    return [["(iteration index)", "Key", "Values"], ...[...data].map((e, i) => [i, ...e].map(cell))];
  if (data instanceof Set) return [["(iteration index)", "Values"], ...[...data].map((item, i) => [i, item].map(cell))];
  const rows = Object.entries(data);
  const keys = wanted ?? Object.keys(Object.assign({}, ...rows.map(([, row]) => row).filter(isObject)));
  const plain = !wanted && rows.some(([, row]) => !isObject(row));
  const cells = (row: unknown) => [
    ...keys.map((key) => (isObject(row) && Object.hasOwn(row, key) ? cell(row[key]) : "")),
    ...(plain ? [isObject(row) ? "" : cell(row)] : []),
  ];
  return [["(index)", ...keys, ...(plain ? ["Values"] : [])], ...rows.map(([index, row]) => [index, ...cells(row)])];
}

function table(data: unknown, wanted?: string[]): void {
  if (!isObject(data)) return void console.log(data);
  const [heads = [], ...rows] = tableOf(data, wanted);
  const widths = heads.map((head, i) =>
    rows.reduce((most, row) => Math.max(most, widthOf(row[i] ?? "")), widthOf(head)),
  );
  const rule = (left: string, middle: string, right: string) =>
    left + widths.map((width) => "─".repeat(width + 2)).join(middle) + right;
  const line = (row: string[]) =>
    `│ ${row.map((text, i) => text + " ".repeat((widths[i] ?? 0) - widthOf(text))).join(" │ ")} │`;
  console.log(
    [rule("┌", "┬", "┐"), line(heads), rule("├", "┼", "┤"), ...rows.map(line), rule("└", "┴", "┘")].join("\n"),
  );
}

export const methods = {
  __proto__: null,
  table,
  group,
  groupCollapsed: group,
  groupEnd: (): void => indent(-2),
  dir: (value: unknown, options?: InspectOptions): void => console.log(inspect(value, { depth: 6, ...options })),
  trace: (first: unknown = "", ...values: unknown[]): void => console.error(`Trace: ${first}`, ...values),
  assert(holds: unknown, ...values: unknown[]): void {
    if (holds || consoleAssert(...values)) return;
    const words = typeof values[0] === "string" ? `: ${values.shift()}` : "";
    console.warn(`Assertion failed${words}`, ...values);
  },
  count(label = "default"): void {
    counts.set(label, (counts.get(label) ?? 0) + 1);
    console.log(`${label}: ${counts.get(label)}`);
  },
  countReset: (label = "default"): void => void counts.delete(label),
  time: (label = "default"): void => void timers.getOrInsert(label, performance.now()),
  timeLog: (label = "default", ...values: unknown[]): void => logTime(label, ...values),
  timeEnd(label = "default"): void {
    logTime(label);
    timers.delete(label);
  },
  /** As in Node, when the output is no terminal. */
  clear(): void {},
};
