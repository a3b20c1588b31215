import sqlite from "node-sqlite3-wasm";

export interface Database {
  query(sql: string, ...values: string[]): Promise<Record<string, unknown>[]>;
  close(): void;
}

export function openDatabase(file = ":memory:"): Database {
  const db = new sqlite.Database(file);
  db.exec("create table if not exists users (id integer primary key, email text not null)");
  return { query: async (sql, ...values) => db.all(sql, values), close: () => db.close() };
}
