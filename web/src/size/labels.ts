/** The label of each field of the dialog, by the flag of `hocket size` that it stands for. */
export const labels = {
  at: "Arrival",
  took: "Duration",
  unit: "Unit",
  "log-format": "Log format",
  where: "Keep rows",
  target: "Target",
  scale: "Scale",
  queue: "Queue limit",
  timeout: "Timeout",
  "had-workers": "Workers it had",
  end: "End time",
  waited: "Time in queue",
  "at-unit": "Times count in",
  stamp: "Times mark",
  dates: "Date order",
  decimal: "Decimal mark",
  zone: "Time zone",
  spread: "Spread",
  encoding: "Encoding",
  pool: "Pool",
  batch: "Batch",
} as const;

export type Flag = keyof typeof labels;

const anyFlag = `--(${Object.keys(labels).join("|")})(?![\\w-])`;
const named = (flag: string) => `“${labels[flag as Flag]}”`;

/** The flags that a message of the engine mentions. */
export function flagsIn(message: string): Flag[] {
  return [...message.matchAll(new RegExp(anyFlag, "g"))].map(([, flag]) => flag as Flag);
}

/** The engine words its messages for the command line. This gives one with the dialog's fields for flags. */
export function withLabels(message: string): string {
  return message
    .replace(/(--[\w-]+) (?:N|COLUMN|NAME)\b/g, "$1")
    .replace(/(--[\w-]+) (\S+?),? or \1 /g, "$1 $2 or ")
    .replace(
      new RegExp(`\\badd ${anyFlag}( (?!and ))?`, "g"),
      (_, flag, value) => `set ${named(flag)}${value ? " to " : ""}`,
    )
    .replace(new RegExp(anyFlag, "g"), (_, flag) => named(flag))
    .replace("which --workers can", "which the command line can");
}
