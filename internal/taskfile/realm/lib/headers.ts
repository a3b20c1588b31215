import { checkHeader, inspect } from "host";
import { pairsOf } from "./fields";

/** Names in lower case and their values, in turn. It is how Go gives and takes headers. */
export type HeaderList = string[];

/** The list as it is, which the caller must not change. */
export let listOf: (headers: Headers) => HeaderList;
/** Takes a list that needs no checking. It is copied only if the program changes it. */
export let adopt: (list: HeaderList) => Headers;
/** Makes headers refuse every change, as those of a fetched response do. `like` passes that on to a clone's. */
export let lock: (headers: Headers, like?: Headers) => Headers;

export class Headers {
  #list: HeaderList = [];
  #borrowed = false;
  #locked = false;

  static {
    listOf = (headers) => headers.#list;
    lock = (headers, like) => {
      headers.#locked = like ? like.#locked : true;
      return headers;
    };
    adopt = (list) => {
      const headers = new Headers();
      headers.#list = list;
      headers.#borrowed = true;
      return headers;
    };
  }

  constructor(source?: unknown) {
    if (source === undefined) return;
    if (typeof source !== "object" || source === null) throw new TypeError("Headers must be an object or pairs");
    if (#list in source) this.#list = source.#list.slice();
    else for (const [name, value] of pairsOf(source)) this.append(name, value);
  }

  append(name: string, value: unknown): void {
    if (this.#locked) throw new TypeError("immutable");
    if (this.#borrowed) [this.#list, this.#borrowed] = [this.#list.slice(), false];
    this.#list.push(`${name}`.toLowerCase(), checkHeader(name, value));
  }

  set(name: string, value: unknown): void {
    checkHeader(name, value);
    this.delete(name);
    this.append(name, value);
  }

  delete(name: string): void {
    if (this.#locked) throw new TypeError("immutable");
    const key = `${name}`.toLowerCase();
    if (this.#list.includes(key)) this.#list = this.#list.filter((_, i, list) => list[i - (i % 2)] !== key);
  }

  #all(name: string): string[] {
    const [list, key] = [this.#list, `${name}`.toLowerCase()];
    const values: string[] = [];
    for (let i = list.indexOf(key); i >= 0; i = list.indexOf(key, i + 1)) {
      if (i % 2 === 0) values.push(list[i + 1] as string);
    }
    return values;
  }

  get(name: string): string | null {
    const values = this.#all(name);
    return values.length > 0 ? values.join(`${name}`.toLowerCase() === "cookie" ? "; " : ", ") : null;
  }

  has(name: string): boolean {
    return this.#all(name).length > 0;
  }

  getSetCookie(): string[] {
    return this.#all("set-cookie");
  }

  /** In the order of the names, each once, but for set-cookie. */
  entries(): ArrayIterator<[string, string]> {
    const byName = new Map<string, string[]>();
    for (let i = 0; i < this.#list.length; i += 2) {
      const name = this.#list[i] as string;
      byName.getOrInsert(name, []).push(this.#list[i + 1] as string);
    }
    const lines = (name: string, values = byName.get(name) ?? []) =>
      name === "set-cookie" ? values : [values.join(name === "cookie" ? "; " : ", ")];
    return [...byName.keys()]
      .sort()
      .flatMap((name) => lines(name).map((value): [string, string] => [name, value]))
      .values();
  }

  keys(): Iterator<string> {
    return this.entries().map(([name]) => name);
  }

  values(): Iterator<string> {
    return this.entries().map(([, value]) => value);
  }

  forEach(visit: (value: string, name: string, headers: this) => void, self?: unknown): void {
    for (const [name, value] of this) visit.call(self, value, name, this);
  }

  [Symbol.iterator](): ArrayIterator<[string, string]> {
    return this.entries();
  }

  get [Symbol.toStringTag](): string {
    return "Headers";
  }

  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return `Headers ${inspect(Object.fromEntries(this))}`;
  }
}
