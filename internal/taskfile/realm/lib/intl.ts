// Intl, and the methods that take a locale.
import { collator } from "host";
import { dateFormat } from "./intl/dates";
import { numberFormat } from "./intl/numbers";
import { checkLocale, type Options, readOptions } from "./intl/options";

type Compare = (a: unknown, b: unknown) => number;

const strengths: Record<string, string> = {
  base: "level1",
  accent: "level2",
  case: "level3", // of texts without their accents
  variant: "level3",
};
const comparisons = new Map<string, Compare>();

function comparison(locales: unknown, given?: Options): [Compare, Options] {
  const options = readOptions(locales, given, {
    numeric: [true, false],
    sensitivity: Object.keys(strengths),
    usage: ["sort"],
  });
  const tag = `en-u-ks-${strengths[`${options.sensitivity ?? "variant"}`]}`;
  const compare = comparisons.getOrInsertComputed(`${options.sensitivity} ${options.numeric}`, () => {
    const order = collator(tag);
    // The count of a number's digits goes before them, after the count of its own.
    const counted = (digits: string) => `${`${digits.length}`.length}${digits.length}${digits}`;
    const bare = (text: string) =>
      options.sensitivity === "case" ? text.normalize("NFD").replace(/[\u0300-\u036f]/g, "") : text;
    const key = (text: string) => (options.numeric ? text.replace(/0*(\d+)/g, (_, digits) => counted(digits)) : text);
    return (a, b) => order(key(bare(`${a}`)), key(bare(`${b}`)));
  });
  return [compare, options];
}

/** Makes a class of Intl, which may be called without `new`, around the one function that it has. */
function service(name: string, make: (locales: unknown, options?: Options) => [unknown, Options]) {
  return function (this: unknown, locales?: unknown, given?: Options): object {
    const [method, options] = make(locales, given);
    const resolvedOptions = () => ({ locale: "en-US", ...options });
    return Object.assign(new.target ? (this as object) : {}, { [name]: method, resolvedOptions });
  };
}

// biome-ignore lint/suspicious/noShadowRestrictedNames: this is the global, which goja lacks
export const Intl = {
  Collator: service("compare", comparison),
  NumberFormat: service("format", (locales, given) => {
    const [format, options] = numberFormat(locales, given);
    return [(value: unknown) => format(typeof value === "bigint" ? value : Number(value)), options];
  }),
  DateTimeFormat: service("format", (locales, given) => {
    const [format, options] = dateFormat(locales, given, "any", ["date"]);
    return [(date: unknown = Date.now()) => format(new Date(Number(date))), { ...options, timeZone: "UTC" }];
  }),
};

const ofDate =
  (needs: Parameters<typeof dateFormat>[2], ...defaults: ("date" | "time")[]) =>
  (date: Date, locales?: unknown, options?: Options): string =>
    Number.isNaN(date.getTime()) ? "Invalid Date" : dateFormat(locales, options, needs, defaults)[0](date);

const ofNumber = (value: number | bigint, locales?: unknown, options?: Options): string =>
  numberFormat(locales, options)[0](value.valueOf());

const ofText = (change: (text: string) => string) => (text: unknown, locales?: unknown) => {
  checkLocale(locales);
  return change(`${text}`);
};

/** By class. Each takes `this` first. */
export const methods = {
  Number: { toLocaleString: ofNumber },
  BigInt: { toLocaleString: ofNumber },
  Date: {
    toLocaleString: ofDate("any", "date", "time"),
    toLocaleDateString: ofDate("date", "date"),
    toLocaleTimeString: ofDate("time", "time"),
  },
  String: {
    localeCompare: (a: unknown, b: unknown, locales?: unknown, options?: Options) =>
      comparison(locales, options)[0](a, b),
    toLocaleLowerCase: ofText((text) => text.toLowerCase()),
    toLocaleUpperCase: ofText((text) => text.toUpperCase()),
  },
  Array: {
    toLocaleString: (items: ArrayLike<object | undefined>, ...settings: []): string =>
      Array.from(items, (item) => item?.toLocaleString(...settings)).join(),
  },
};
