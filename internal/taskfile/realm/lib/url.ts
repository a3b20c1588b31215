import { inspect, type ParsedURL, parseQuery, parseURL } from "host";
import { Fields, pairsOf, wellFormed } from "./fields";

const escapeField = (text: string): string =>
  encodeURIComponent(text).replace(/%20|[!'()~]/g, (found) =>
    found === "%20" ? "+" : `%${found.charCodeAt(0).toString(16).toUpperCase()}`,
  );

let link: (params: URLSearchParams, query: string, onChange: () => void) => void;

export class URLSearchParams extends Fields<string> {
  #onChange: (() => void) | undefined;

  static {
    link = (params, query, onChange) => {
      params.replace(parseQuery(query));
      params.#onChange = onChange;
    };
  }

  constructor(source: unknown = "") {
    super();
    if (typeof source !== "object" || source === null) this.replace(parseQuery(`${source}`.replace(/^\?/, "")));
    else for (const [name, value] of pairsOf(source)) this.append(name, value);
  }

  protected toValue(value: unknown): string {
    return wellFormed(value);
  }

  protected override changed(): void {
    this.#onChange?.();
  }

  get size(): number {
    return [...this].length;
  }

  sort(): void {
    this.replace([...this].sort(([a], [b]) => Number(a > b) - Number(a < b)));
    this.changed();
  }

  override toString(): string {
    return Array.from(this, ([name, value]) => `${escapeField(name)}=${escapeField(value)}`).join("&");
  }

  get [Symbol.toStringTag](): string {
    return "URLSearchParams";
  }
}

const withOrigin = ["http:", "https:", "ws:", "wss:", "ftp:"];
const parts = ["protocol", "username", "password", "host", "hostname", "port", "pathname", "search", "hash"];

const tryParse = (input: unknown, base: unknown) => parseURL(`${input}`, base === undefined ? base : `${base}`);

function parse(input: unknown, base?: unknown): ParsedURL {
  const parsed = tryParse(input, base);
  if (!parsed) throw Object.assign(new TypeError("Invalid URL"), { code: "ERR_INVALID_URL", input: `${input}` });
  return parsed;
}

/** An address as `new URL(input, base).href` spells it. */
export const absolute = (input: unknown, base?: string): string => parse(input, base).get("href");

export class URL {
  #parsed: ParsedURL;
  #params: URLSearchParams | undefined;
  declare protocol: string;
  declare host: string;
  declare pathname: string;
  declare search: string;

  static {
    for (const part of parts) {
      Object.defineProperty(URL.prototype, part, {
        configurable: true,
        get(this: URL) {
          return this.#parsed.get(part);
        },
        set(this: URL, value: unknown) {
          this.#parsed.set(part, `${value}`);
          if (part === "search") this.#link();
        },
      });
    }
  }

  constructor(input: unknown, base?: unknown) {
    this.#parsed = parse(input, base);
  }

  static canParse(input: unknown, base?: unknown): boolean {
    return tryParse(input, base) !== undefined;
  }

  static parse(input: unknown, base?: unknown): URL | null {
    return URL.canParse(input, base) ? new URL(input, base) : null;
  }

  #link(): void {
    const params = this.#params;
    if (params) link(params, this.search.slice(1), () => this.#parsed.set("search", params.size ? `?${params}` : ""));
  }

  get href(): string {
    return this.#parsed.get("href");
  }
  set href(value: unknown) {
    this.#parsed = parse(value);
    this.#link();
  }

  get origin(): string {
    const inner = this.protocol === "blob:" && URL.parse(this.pathname);
    if (inner) return /^https?:$/.test(inner.protocol) ? inner.origin : "null";
    return withOrigin.includes(this.protocol) ? `${this.protocol}//${this.host}` : "null";
  }

  get searchParams(): URLSearchParams {
    if (!this.#params) {
      this.#params = new URLSearchParams();
      this.#link();
    }
    return this.#params;
  }

  toString(): string {
    return this.href;
  }

  toJSON(): string {
    return this.href;
  }

  get [Symbol.toStringTag](): string {
    return "URL";
  }

  [Symbol.for("nodejs.util.inspect.custom")](): string {
    const shown = "href origin protocol username password host hostname port pathname search searchParams hash";
    return `URL ${inspect(Object.fromEntries(shown.split(" ").map((key) => [key, Reflect.get(this, key)])))}`;
  }
}
