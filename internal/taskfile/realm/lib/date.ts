// The part of keeping dates in UTC that takes more than another name for a method.
import { parseDate } from "host";
import { construct, standIn } from "./stand-in";

function worded(word: (parts: string[]) => string) {
  return function (this: Date): string {
    return Number.isNaN(this.getTime()) ? "Invalid Date" : word(this.toUTCString().split(/,? /));
  };
}

const day = ([weekday, date, month, year]: string[]): string => `${weekday} ${month} ${date} ${year}`;
const time = (parts: string[]): string => `${parts[4]} GMT+0000 (UTC)`;

const methods = {
  toDateString: worded(day),
  toTimeString: worded(time),
  toString: worded((parts) => `${day(parts)} ${time(parts)}`),
  getTimezoneOffset(this: Date): number {
    return this.getTime() - this.getTime();
  },
  getYear(this: Date): number {
    return this.getUTCFullYear() - 1900;
  },
  setYear(this: Date, year: number): number {
    return this.setUTCFullYear(new Date(year, 0).getUTCFullYear());
  },
};

/** What the constructor makes of an object, so that goja's own parser never sees a text. */
function primitiveOf(value: unknown): unknown {
  if (Object(value) !== value) return value;
  const object = value as { [Symbol.toPrimitive]?: (hint: string) => unknown };
  const own = object[Symbol.toPrimitive];
  return own ? own.call(object, "default") : Date.prototype[Symbol.toPrimitive].call(object, "number");
}

export function inUTC(local: DateConstructor): DateConstructor {
  const { UTC } = local;
  Object.assign(local.prototype, methods);
  local.parse = (text) => parseDate(`${text}`);
  function date(...args: unknown[]): unknown {
    if (!new.target) return new local().toString();
    if (args.length > 1) args = [UTC(...(args as [number]))];
    const value = args[0] instanceof local ? args[0] : primitiveOf(args[0]);
    if (args.length > 0) args = [typeof value === "string" ? parseDate(value) : value];
    return construct(local, args, new.target, date);
  }
  return standIn(local, date);
}
