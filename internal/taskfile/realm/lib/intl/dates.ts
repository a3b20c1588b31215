import { type Options, readOptions } from "./options";

const [digits, words, styles] = [
  ["numeric", "2-digit"],
  ["long", "short"],
  ["full", "long", "medium", "short"],
];

const supported = {
  timeZone: ["UTC", "utc", "Etc/UTC"],
  weekday: words,
  year: digits,
  month: [...digits, ...words],
  day: digits,
  hour: digits,
  minute: digits,
  second: digits,
  fractionalSecondDigits: [1, 2, 3],
  hour12: [true, false],
  hourCycle: ["h12", "h23"],
  timeZoneName: words,
  dateStyle: styles,
  timeStyle: styles,
};

const n = "numeric";
const dateStyles: Record<string, Options> = {
  full: { weekday: "long", year: n, month: "long", day: n },
  long: { year: n, month: "long", day: n },
  medium: { year: n, month: "short", day: n },
  short: { year: "2-digit", month: n, day: n },
};
const timeStyles: Record<string, Options> = {
  full: { hour: n, minute: n, second: n, timeZoneName: "long" },
  long: { hour: n, minute: n, second: n, timeZoneName: "short" },
  medium: { hour: n, minute: n, second: n },
  short: { hour: n, minute: n },
};

const months = "January February March April May June July August September October November December".split(" ");
const weekdays = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");
const dateParts = ["weekday", "year", "month", "day"];
const timeParts = ["hour", "minute", "second", "fractionalSecondDigits"];

const padded = (value: number): string => `${value}`.padStart(2, "0").slice(-2);
const number = (value: number, form: unknown): string => (form === "2-digit" ? padded(value) : form ? `${value}` : "");
const named = (name: string | undefined, form: unknown) => (form === "long" ? name : form && name?.slice(0, 3));
const joined = (parts: unknown[], between: string): string => parts.filter(Boolean).join(between);

function dateText(date: Date, o: Options): string {
  const [year, day] = [number(date.getUTCFullYear(), o.year), number(date.getUTCDate(), o.day)];
  const weekday = named(weekdays[date.getUTCDay()], o.weekday);
  if (!words.includes(o.month as string)) {
    return joined([weekday, joined([number(date.getUTCMonth() + 1, o.month), day, year], "/")], ", ");
  }
  return joined(
    [weekday, joined([joined([named(months[date.getUTCMonth()], o.month), day], " "), year], day ? ", " : " ")],
    ", ",
  );
}

function timeText(date: Date, o: Options): string {
  const hours = date.getUTCHours();
  const twelve = o.hour12 ?? o.hourCycle !== "h23";
  const hour = twelve ? number(hours % 12 || 12, o.hour) : padded(hours);
  const thousandths = `${date.getUTCMilliseconds()}`.padStart(3, "0").slice(0, Number(o.fractionalSecondDigits ?? 0));
  const clock = joined([hour, o.minute && padded(date.getUTCMinutes()), o.second && padded(date.getUTCSeconds())], ":");
  const zone = o.timeZoneName === "long" ? "Coordinated Universal Time" : o.timeZoneName && "UTC";
  return joined([joined([clock, thousandths], "."), twelve && (hours < 12 ? "AM" : "PM"), zone], " ");
}

/** The sets of parts that English has a plain pattern for, by their first letters. */
const usual = /^((w?y?md|ym|[wymd])?\/(h|hm|hms|hmsf)?)$/;

/** `needs` is the kind of parts without which a method adds its `defaults`. */
export function dateFormat(
  locales: unknown,
  given: Options | undefined,
  needs: "date" | "time" | "any",
  defaults: ("date" | "time")[],
): [(date: Date) => string, Options] {
  const options = readOptions(locales, given, supported);
  const has = (parts: string[]) => parts.some((part) => part in options);
  const styled = has(["dateStyle", "timeStyle"]);
  if (
    styled &&
    (has([...dateParts, ...timeParts, "timeZoneName"]) ||
      (needs !== "any" && has([needs === "date" ? "timeStyle" : "dateStyle"])))
  ) {
    throw new TypeError("dateStyle and timeStyle cannot go with these options, or this method");
  }
  const o = { ...options, ...dateStyles[options.dateStyle as string], ...timeStyles[options.timeStyle as string] };
  if (!styled && !((needs !== "time" && has(dateParts)) || (needs !== "date" && has(timeParts)))) {
    if (defaults.includes("date")) Object.assign(o, { year: n, month: n, day: n });
    if (defaults.includes("time")) Object.assign(o, timeStyles.medium);
  }
  const letters = (parts: string[]) => parts.map((part) => (o[part] ? part[0] : "")).join("");
  const lone = o.hour && (!o.minute || letters(dateParts).length === 1) && letters(dateParts) !== "";
  if (!usual.test(`${letters(dateParts)}/${letters(timeParts)}`) || lone || (o.timeZoneName && !o.hour)) {
    throw new RangeError(
      `A date of only ${[...dateParts, ...timeParts, "timeZoneName"].filter((p) => o[p])} is not supported`,
    );
  }
  const format = (date: Date): string => {
    if (!(date.getUTCFullYear() >= 1)) throw new RangeError("Invalid time value, or one before the year 1");
    return joined([dateText(date, o), o.hour && timeText(date, o)], o.month === "long" ? " at " : ", ");
  };
  return [format, o];
}
