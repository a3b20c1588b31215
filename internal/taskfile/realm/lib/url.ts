import { escapeField, inspect, parseQuery, parseURL, type URLParts } from "host";
import { Fields, pairsOf } from "./fields";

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
    return `${value}`;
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
const hostOf = ({ hostname, port }: URLParts): string => (port ? `${hostname}:${port}` : hostname);
const text = (value: unknown): string | undefined => (value === undefined ? undefined : `${value}`);

function hrefOf(parts: URLParts): string {
  const { protocol, slashes, username, password, pathname, search, hash } = parts;
  const user = username || password ? `${username}${password && `:${password}`}@` : "";
  const guard = !slashes && pathname.startsWith("//") ? "/." : "";
  return protocol + slashes + user + hostOf(parts) + guard + pathname + search + hash;
}

function partsOf(input: unknown, base?: unknown): URLParts {
  const parts = parseURL(`${input}`, text(base));
  if (!parts) throw Object.assign(new TypeError("Invalid URL"), { code: "ERR_INVALID_URL", input: `${input}` });
  return parts;
}

/** An address as `new URL(input, base).href` spells it. */
export const absolute = (input: unknown, base?: string): string => hrefOf(partsOf(input, base));

/** Escapes what would end a part, since a setter has the whole address parsed again. */
const escaped = (value: unknown, ends: RegExp): string => `${value}`.replace(ends, encodeURIComponent);
const prefixed = (mark: string, value: string): string => (!value || value.startsWith(mark) ? value : mark + value);

export class URL {
  #parts: URLParts;
  #params: URLSearchParams | undefined;

  constructor(input: unknown, base?: unknown) {
    this.#parts = partsOf(input, base);
  }

  static canParse(input: unknown, base?: unknown): boolean {
    return parseURL(`${input}`, text(base)) !== undefined;
  }

  static parse(input: unknown, base?: unknown): URL | null {
    return URL.canParse(input, base) ? new URL(input, base) : null;
  }

  /** A value that makes no address is passed over, as the standard says. */
  #change(parts: Partial<URLParts>): void {
    this.#parts = parseURL(hrefOf({ ...this.#parts, ...parts })) ?? this.#parts;
  }

  #link(): void {
    const params = this.#params;
    if (params) link(params, this.search.slice(1), () => this.#change({ search: params.size ? `?${params}` : "" }));
  }

  get href(): string {
    return hrefOf(this.#parts);
  }
  set href(value: unknown) {
    this.#parts = partsOf(value);
    this.#link();
  }

  get origin(): string {
    if (this.protocol === "blob:") return URL.parse(this.pathname)?.origin ?? "null";
    return withOrigin.includes(this.protocol) ? `${this.protocol}//${this.host}` : "null";
  }

  get protocol(): string {
    return this.#parts.protocol;
  }
  set protocol(value: unknown) {
    const protocol = `${`${value}`.split(":")[0]}:`.toLowerCase();
    const special = (name: string) => name === "file:" || withOrigin.includes(name);
    if (special(protocol) === special(this.protocol)) this.#change({ protocol });
  }

  get username(): string {
    return this.#parts.username;
  }
  set username(value: unknown) {
    if (this.hostname) this.#change({ username: escaped(value, /[:/\\?#]/g) });
  }

  get password(): string {
    return this.#parts.password;
  }
  set password(value: unknown) {
    if (this.hostname) this.#change({ password: escaped(value, /[/\\?#]/g) });
  }

  get host(): string {
    return hostOf(this.#parts);
  }
  set host(value: unknown) {
    const [, hostname, port] = /^(\[.*?\]|[^:/\\?#]*)(?::(\d+))?/.exec(`${value}`) ?? [];
    this.hostname = hostname;
    if (port) this.port = port;
  }

  get hostname(): string {
    return this.#parts.hostname;
  }
  set hostname(value: unknown) {
    const hostname = /^(\[.*?\]|[^:@/\\?#]+)(?=$|[/\\?#])/.exec(`${value}`)?.[0];
    if (hostname && this.#parts.slashes) this.#change({ hostname });
  }

  get port(): string {
    return this.#parts.port;
  }
  set port(value: unknown) {
    const port = /^\d+|^$/.exec(`${value}`)?.[0];
    if (port !== undefined && this.hostname) this.#change({ port });
  }

  get pathname(): string {
    return this.#parts.pathname;
  }
  set pathname(value: unknown) {
    if (!this.#parts.slashes && !this.pathname.startsWith("/")) return;
    this.#change({ pathname: prefixed("/", escaped(value, /[?# ]/g)) });
  }

  get search(): string {
    return this.#parts.search === "?" ? "" : this.#parts.search;
  }
  set search(value: unknown) {
    this.#change({ search: prefixed("?", escaped(value, /[# ]/g)) });
    this.#link();
  }

  get searchParams(): URLSearchParams {
    if (!this.#params) {
      this.#params = new URLSearchParams();
      this.#link();
    }
    return this.#params;
  }

  get hash(): string {
    return this.#parts.hash === "#" ? "" : this.#parts.hash;
  }
  set hash(value: unknown) {
    this.#change({ hash: prefixed("#", escaped(value, / /g)) });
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
