// Hocket has the data of one locale and one zone. What would need more is refused, and never ignored.

export type Options = Record<string, unknown>;

/** For each option that is supported, its values, or the range of a number. */
export type Supported = Record<string, readonly unknown[] | { from: number; to: number }>;

export function checkLocale(locales: unknown): void {
  const first: unknown = Array.isArray(locales) ? locales[0] : locales;
  if (first === undefined || /^(en|en-US|default)$/i.test(`${first}`)) return;
  throw new RangeError(`The locale "${first}" is not supported; Hocket has only "en-US"`);
}

export function readOptions(locales: unknown, given: Options | undefined, supported: Supported): Options {
  checkLocale(locales);
  const options = Object.entries(given ?? {}).filter(([, value]) => value !== undefined);
  for (const [name, value] of options) {
    const allowed = supported[name];
    if (!allowed) {
      throw new RangeError(`The option ${name} is not supported; Hocket has ${Object.keys(supported).join(", ")}`);
    }
    const fits =
      "from" in allowed ? Number(value) >= allowed.from && Number(value) <= allowed.to : allowed.includes(value);
    const words = "from" in allowed ? `${allowed.from} to ${allowed.to}` : allowed.join(", ");
    if (!fits) throw new RangeError(`The ${name} "${value}" is not supported; Hocket has ${words}`);
  }
  return Object.fromEntries(options);
}
