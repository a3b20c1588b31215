// Copying an object that has methods, as an ORM loads an entity.

import { type Cross, copy, copyBuiltIn, type Method, type Seen } from "./remote";

export type Class = new (...args: unknown[]) => object;
type Values = Record<PropertyKey, unknown>;

/** Reads and writes the private fields that one class declares, by names such as "#balance". */
export interface PrivateFields {
  read(instance: object): Values;
  write(instance: object, values: Values): void;
}

/** Gives undefined for a class that declares none. */
export type FindPrivateFields = (made: Class) => PrivateFields | undefined;

export const sourceOf = (code: unknown): string => Function.prototype.toString.call(code);
export const tagOf = (value: object): string => Object.prototype.toString.call(value).slice(8, -1);

const classOf = (prototype: object): Class | undefined =>
  Object.getOwnPropertyDescriptor(prototype, "constructor")?.value;

/** The prototypes of the program's own that an object inherits from, the nearest first. */
function prototypesOf(value: object): object[] {
  const prototype: object | null = Object.getPrototypeOf(value);
  if (prototype === null || prototype === Object.prototype) return [];
  const made = classOf(prototype);
  const isBuiltIn = typeof made === "function" && sourceOf(made).endsWith("[native code] }");
  return isBuiltIn ? [] : [prototype, ...prototypesOf(prototype)];
}

const classesOf = (value: object): Class[] => prototypesOf(value).flatMap((prototype) => classOf(prototype) ?? []);

/** The methods of an object, its own and its classes'. It runs no getter. */
export function methodsOf(value: object): Map<string, Method> {
  const methods = new Map<string, Method>();
  for (const holder of [...prototypesOf(value).reverse(), value]) {
    for (const name of Object.getOwnPropertyNames(holder)) {
      const method = name !== "constructor" && Object.getOwnPropertyDescriptor(holder, name)?.value;
      if (typeof method === "function" && !isClass(method)) methods.set(name, method);
    }
  }
  return methods;
}

export const isClass = (code: object): boolean => /^class\b|^function [A-Z]/.test(sourceOf(code).slice(0, 10));

/** An instance's data, whether public or private. */
export class Fields {
  private readonly instance: object;
  private readonly hidden: PrivateFields[];

  constructor(instance: object, find: FindPrivateFields) {
    this.instance = instance;
    this.hidden = classesOf(instance).flatMap((made) => find(made) ?? []);
  }

  get hasPrivate(): boolean {
    return this.hidden.length > 0;
  }

  /** The public fields, and then the private ones of each class. Accessors are left out. */
  read(instance = this.instance): Values[] {
    const own: Values = Object.create(null);
    for (const key of Reflect.ownKeys(instance)) {
      const property = Object.getOwnPropertyDescriptor(instance, key) as PropertyDescriptor;
      if ("value" in property) own[key] = property.value;
    }
    return [own, ...this.hidden.map((fields) => fields.read(instance))];
  }

  /** Sets the fields of another instance of the class to what `change` makes of `values`, in the form of `read`. */
  write(
    target: object,
    values: Values[],
    change: (value: unknown, key: PropertyKey, now: unknown, group: number) => unknown,
  ) {
    const present = this.read(target);
    for (const [group, fields] of values.entries()) {
      const changed: Values = Object.create(null);
      for (const key of Reflect.ownKeys(fields)) changed[key] = change(fields[key], key, present[group]?.[key], group);
      if (group > 0) this.hidden[group - 1]?.write(target, changed);
      else for (const key of Reflect.ownKeys(changed)) this.define(target, key, changed[key]);
    }
  }

  private define(target: object, key: PropertyKey, value: unknown): void {
    const enumerable = Object.getOwnPropertyDescriptor(this.instance, key)?.enumerable ?? true;
    const fixed = Object.getOwnPropertyDescriptor(target, key)?.configurable === false;
    Reflect.defineProperty(target, key, fixed ? { value } : { value, enumerable, writable: true, configurable: true });
  }
}

/** An arrow function or a bound one goes on working on the instance that it was made for. */
const isTied = (value: unknown): boolean =>
  typeof value === "function" &&
  (value.name.startsWith("bound ") || /^(async\s*)?(\([^)]*\)|[\w$]+)\s*=>[\s\S]*\bthis\b/.test(sourceOf(value)));

/** Guesses a constructor's arguments from the fields that have the names of its parameters. */
function argumentsFor(classes: Class[], values: Values[]): unknown[] {
  const byName: Values = {};
  for (const [key, value] of values.flatMap(Object.entries)) byName[key.replace(/^[#_]/, "")] = value;
  const list = classes.map((made) => /\bconstructor\s*\(([^)]*)\)/.exec(sourceOf(made))?.[1]).find(Boolean) ?? "";
  return list.split(/,(?![^{]*\})/).map((parameter) => {
    const name = /[\w$]+|\{/.exec(parameter)?.[0] ?? "";
    return byName[name] ?? byName[name.replace(/\d+$/, "")] ?? byName;
  });
}

function cannotCopy(value: object, why: string, cause?: unknown): never {
  const cure = "a shared one would hide a lost update, so send its data as a plain object";
  throw new TypeError(`remote cannot copy this ${value.constructor.name}: ${why}; ${cure}`, { cause });
}

/** Only its constructor can give an object private fields. */
function construct(value: object, values: Values[]): object {
  const classes = classesOf(value);
  const made = classes[0] as Class;
  try {
    return new made(...argumentsFor(classes, values));
  } catch {
    try {
      return new made();
    } catch (error) {
      return cannotCopy(value, "its constructor takes neither its fields' values nor none", error);
    }
  }
}

/** How TypeScript, Babel, esbuild and people keep fields outside an object. */
const weakFields = ["PrivateFieldGet", "__privateGet", ".get(this)"];

/** Copies an instance. The copy holds the very value of each field for which `isShared` is true. */
export function copyInstance(
  value: object,
  fields: Fields,
  cross: Cross,
  seen: Seen,
  isShared: (part: unknown, key: PropertyKey) => boolean,
): object {
  const classes = classesOf(value);
  if (classes.some((made) => weakFields.some((sign) => sourceOf(made).includes(sign)))) {
    cannotCopy(value, "it keeps its fields in a WeakMap, as code does that is compiled for less than ES2022");
  }
  const values = fields.read();
  const constructed = classes.length > 0 && (fields.hasPrivate || values.flatMap(Object.values).some(isTied));
  const made = constructed ? construct(value, values) : (copyBuiltIn(value, tagOf(value), cross, seen) ?? {});
  Object.setPrototypeOf(made, Object.getPrototypeOf(value));
  seen.set(value, made);
  for (const key of Reflect.ownKeys(made)) if (!Object.hasOwn(value, key)) Reflect.deleteProperty(made, key);
  for (const key of Reflect.ownKeys(value)) {
    const property = Object.getOwnPropertyDescriptor(value, key) as PropertyDescriptor;
    if (!("value" in property) && !Object.hasOwn(made, key)) Object.defineProperty(made, key, property);
  }
  fields.write(made, values, (part, key, own) => {
    if (isTied(part) && isTied(own)) return own;
    return isShared(part, key) ? part : copy(part, cross, seen);
  });
  if (constructed && Object.isFrozen(made) && !sameData(values[0] as Values, made)) {
    cannotCopy(value, "its constructor freezes it");
  }
  return made;
}

const sameData = (values: Values, made: object): boolean =>
  Object.entries(values).every(([key, part]) => Object(part) === part || Object.is(part, Reflect.get(made, key)));
