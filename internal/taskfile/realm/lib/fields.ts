import { inspect } from "host";

/** Makes text of a value as the web's interfaces do, with U+FFFD for each lone surrogate. */
export const wellFormed = (value: unknown): string => `${value}`.toWellFormed();

/** Names with values, in order, of which a name may have several: what a query and a form have in common. */
export abstract class Fields<Value> {
  #list: [string, Value][] = [];

  /** Makes what is kept of the arguments after the name. */
  protected abstract toValue(value: unknown, file?: string): Value;

  protected changed(): void {}

  protected replace(list: [string, Value][]): void {
    this.#list = list;
  }

  append(name: string, value: unknown, file?: string): void {
    this.#list.push([wellFormed(name), this.toValue(value, file)]);
    this.changed();
  }

  set(name: string, value: unknown, file?: string): void {
    const field: [string, Value] = [wellFormed(name), this.toValue(value, file)];
    const first = this.#list.findIndex(([other]) => other === field[0]);
    this.#list = this.#list.filter(([other]) => other !== field[0]);
    this.#list.splice(first < 0 ? this.#list.length : first, 0, field);
    this.changed();
  }

  delete(name: string, value?: unknown): void {
    this.#list = this.#list.filter((field) => !matches(field, name, value));
    this.changed();
  }

  has(name: string, value?: unknown): boolean {
    return this.#list.some((field) => matches(field, name, value));
  }

  get(name: string): Value | null {
    return this.#list.find((field) => matches(field, name))?.[1] ?? null;
  }

  getAll(name: string): Value[] {
    return this.#list.filter((field) => matches(field, name)).map(([, value]) => value);
  }

  forEach(visit: (value: Value, name: string, fields: this) => void, self?: unknown): void {
    for (const [name, value] of this) visit.call(self, value, name, this);
  }

  *entries(): Generator<[string, Value]> {
    for (let i = 0; i < this.#list.length; i++) yield [...(this.#list[i] as [string, Value])];
  }

  keys(): Iterator<string> {
    return this.entries().map(([name]) => name);
  }

  values(): Iterator<Value> {
    return this.entries().map(([, value]) => value);
  }

  [Symbol.iterator](): Generator<[string, Value]> {
    return this.entries();
  }

  [Symbol.for("nodejs.util.inspect.custom")](): string {
    const fields = this.#list.map(([name, value]) => `${inspect(name)} => ${inspect(value)}`);
    return `${this.constructor.name} {${fields.length > 0 ? ` ${fields.join(", ")} ` : ""}}`;
  }
}

const matches = (field: [string, unknown], name: unknown, value?: unknown): boolean =>
  field[0] === wellFormed(name) && (value === undefined || field[1] === wellFormed(value));

/** Reads pairs, or the properties of an object. */
export function pairsOf(source: object): [string, unknown][] {
  if (!(Symbol.iterator in source)) return Object.entries(source);
  return Array.from(source as Iterable<Iterable<unknown>>, (item) => {
    const pair = typeof item === "string" ? [] : [...item];
    if (pair.length !== 2) throw new TypeError("Each pair must be an iterable [name, value] tuple");
    return pair as [string, unknown];
  });
}
