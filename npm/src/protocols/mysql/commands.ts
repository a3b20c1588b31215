// Reads the statements and parameters in a MySQL client's commands.

import type { Value } from "../sql/statement.ts";
import type { Expected, Prepared } from "./answer.ts";
import { commands, Fields, hasBit, readBinary } from "./packets.ts";

/** Null is for a command that has no answer. */
export const answers: Record<number, Expected | null> = {
  [commands.quit]: null,
  [commands.useDatabase]: "results",
  [commands.query]: "results",
  [commands.statistics]: "one packet",
  [commands.ping]: "results",
  [commands.changeUser]: "authentication",
  [commands.prepare]: "description",
  [commands.execute]: "binary results",
  [commands.longData]: null,
  [commands.closeStatement]: null,
  [commands.resetStatement]: "results",
  [commands.setOption]: "one packet",
  [commands.fetch]: "cursor rows",
  [commands.resetConnection]: "results",
  [commands.bulkExecute]: "binary results",
};

/** No statement begins with a control character, and the second byte of query attributes is always 1. */
export const hasAttributes = (query: Buffer) => query[2] === 1;

export function readQuery(payload: Buffer): string {
  const fields = new Fields(payload, 1);
  if (hasAttributes(payload)) {
    const [count] = [fields.count(), fields.count()];
    readValues(fields, count, true);
  }
  return fields.rest().toString();
}

/** `named` says whether the connection has query attributes. */
export function readParameters(execute: Buffer, { parameters }: Prepared, named: boolean): Value[] {
  if (parameters === 0) return [];
  const fields = new Fields(execute, 10);
  return readValues(fields, named ? fields.count() : parameters, named);
}

function readValues(fields: Fields, count: number, named: boolean): Value[] {
  if (count === 0) return [];
  const nulls = fields.take((count + 7) >> 3);
  const hasTypes = fields.int(1) === 1;
  if (!hasTypes) return [];
  const types = Array.from({ length: count }, () => {
    const type = { code: fields.int(1), unsigned: fields.int(1) >= 0x80 };
    if (named) fields.string();
    return type;
  });
  return types.map((type, index) => (hasBit(nulls, index) ? null : readBinary(fields, type)));
}
