// The part of keeping dates in UTC that takes more than another name for a method.
import { withZone } from "host";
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

export function inUTC(local: DateConstructor): DateConstructor {
  const { parse, UTC } = local;
  Object.assign(local.prototype, methods);
  local.parse = (text) => parse(withZone(text));
  function date(...args: unknown[]): unknown {
    if (!new.target) return new local().toString();
    if (args.length > 1) args = [UTC(...(args as [number]))];
    return construct(local, typeof args[0] === "string" ? [withZone(args[0])] : args, new.target, date);
  }
  return standIn(local, date);
}
