// What information_schema says of the database in the server's address. Reading it is slow, so it is read again only
// when the server's counts of CREATE, ALTER, DROP and RENAME statements have moved.

import type { Catalog, KeyType, Table } from "../sql/footprint.ts";
import type { Statement } from "../sql/statement.ts";
import { is } from "../sql/tokens.ts";
import type { Client } from "./client.ts";

const definitionCounts = `show global status where variable_name in ('Com_create_table', 'Com_alter_table',
  'Com_drop_table', 'Com_rename_table', 'Com_create_index', 'Com_drop_index', 'Com_create_view', 'Com_drop_view',
  'Com_create_trigger', 'Com_drop_trigger', 'Com_create_function', 'Com_drop_function', 'Com_create_db')`;

const questions = {
  tables: `select table_name, table_type = 'BASE TABLE' and engine = 'InnoDB'
    from information_schema.tables where table_schema = database()`,
  columns: `select table_name, column_name, data_type, collation_name, extra, column_default
    from information_schema.columns where table_schema = database()`,
  unique: `select table_name, column_name, index_name, sub_part
    from information_schema.statistics where table_schema = database() and non_unique = 0`,
  references: `select table_name, referenced_table_name, referenced_column_name, table_schema = referenced_table_schema
    from information_schema.key_column_usage
    where referenced_table_name is not null and database() in (table_schema, referenced_table_schema)`,
  triggers: "select event_object_table from information_schema.triggers where event_object_schema = database()",
  functions: "select routine_name from information_schema.routines where routine_type = 'FUNCTION'",
  schemas: "select schema_name from information_schema.schemata where schema_name <> database()",
};

type Facts = Record<keyof typeof questions, string[][]>;

const builtinsWithEffects =
  /^(get_lock|release_lock|release_all_locks|is_free_lock|is_used_lock|load_file|uuid_short|nextval|setval|lastval)$/;

/** Collations under which two plain ASCII texts are equal only if they differ in case at most. */
const plainCollation = /_(bin|general_ci|unicode_ci|unicode_520_ci|(mb4_0900|uca1400)_a[is]_c[is])$/;

export class MySQLCatalog implements Catalog {
  private readonly client: Client;
  private readonly database: string;
  private tables = new Map<string, Table>();
  private functions = new Set<string>();
  private otherSchemas = new Set<string>();
  private version = "";
  private fresh = false;
  private trusted = true;
  private loading: Promise<void> | undefined;

  constructor(client: Client, database: string) {
    this.client = client;
    this.database = database;
  }

  /** Gives the catalog for a connection to this database, if it can be relied on. */
  of(database: string | null | undefined): Catalog | undefined {
    return this.trusted && this.fresh && database === this.database ? this : undefined;
  }

  /** Is called before each schedule. */
  expire(): void {
    this.fresh = false;
    this.trusted = true;
    this.loading = undefined;
  }

  /** The schedule itself changes definitions. */
  distrust(): void {
    this.trusted = false;
  }

  learn(): Promise<void> | undefined {
    if (this.fresh) return undefined;
    this.loading ??= this.load();
    return this.loading;
  }

  private async load(): Promise<void> {
    const version = String(await this.client.ask(definitionCounts));
    if (version !== this.version) {
      const lowerCase = (rows: string[][]) => rows.map((row) => row.map((text) => text.toLowerCase()));
      const asked = Object.entries(questions).map(async ([name, sql]) => [name, lowerCase(await this.client.ask(sql))]);
      const facts: Facts = Object.fromEntries(await Promise.all(asked));
      this.tables = tablesOf(facts, await this.seesTriggers());
      this.functions = new Set(facts.functions.flat());
      this.otherSchemas = new Set(facts.schemas.flat());
      this.version = version;
    }
    this.fresh = true;
  }

  /** Without this privilege, information_schema has no triggers, though they fire. */
  private async seesTriggers(): Promise<boolean> {
    const grants = (await this.client.ask("show grants")).flat();
    const scopes = grants.map((grant) => /^GRANT .*\b(?:ALL PRIVILEGES|TRIGGER)\b.* ON (\S+)\.\* TO/.exec(grant)?.[1]);
    return scopes.some((scope) => scope === "*" || scope?.replace(/[`"\\]/g, "") === this.database);
  }

  /** The statements that a connection has prepared, if the server's performance schema is on and open to Hocket. */
  async preparedBy(connection: number): Promise<{ id: number; text: string }[]> {
    const question = `select statement_id, sql_text from performance_schema.prepared_statements_instances
      join performance_schema.threads on thread_id = owner_thread_id
      where processlist_id = ? and length(sql_text) < 1000`; // a longer text may have been cut short
    const rows = await this.client.ask(question, connection).catch(() => []);
    return rows.map(([id, text = ""]) => ({ id: Number(id), text }));
  }

  table(name: string): Table | undefined {
    return this.tables.get(name);
  }

  hidesEffects({ tokens, calls }: Statement): boolean {
    const leavesDatabase = tokens.some((token, at) => is(tokens[at + 1], ".") && this.otherSchemas.has(token.text));
    return leavesDatabase || [...calls].some((name) => this.functions.has(name) || builtinsWithEffects.test(name));
  }
}

function byTable(rows: string[][], index = 0): (table: string) => string[][] {
  const groups = new Map<string | undefined, string[][]>();
  for (const row of rows) {
    const group = groups.get(row[index]) ?? [];
    group.push(row);
    groups.set(row[index], group);
  }
  return (table) => groups.get(table) ?? [];
}

function tablesOf(facts: Facts, seesTriggers: boolean): Map<string, Table> {
  const namesakes = byTable(facts.tables);
  const columnsOf = byTable(facts.columns);
  const uniqueOf = byTable(facts.unique);
  const triggersOf = byTable(facts.triggers);
  const referencesFrom = byTable(facts.references);
  const referencesTo = byTable(facts.references, 1);

  const describe = (name: string, isInnoDB: boolean): Table => {
    const columns = columnsOf(name);
    const definition = (column: string | undefined) => columns.find((row) => row[1] === column) ?? [];
    const unique = uniqueOf(name);
    const constrained = [...unique.map((row) => row[1] ?? ""), ...referencesTo(name).map((row) => row[2] ?? "")];
    // A generated column, or an index on an expression, changes with columns that the catalog does not name.
    const derived = constrained.some((column) =>
      /(virtual|stored) generated|on update/.test(definition(column)[4] ?? ""),
    );
    const refersAbroad = [...referencesFrom(name), ...referencesTo(name)].some((row) => row[3] !== "1");
    const usesSequence = columns.some((row) => row[5]?.includes("nextval("));
    return {
      opaque: !isInnoDB || namesakes(name).length > 1,
      opaqueToChange: !seesTriggers || triggersOf(name).length > 0 || refersAbroad || usesSequence,
      primaryKey: unique
        .filter((row) => row[2] === "primary")
        .map(([, column = "", , prefix]) => ({ column, type: prefix ? "other" : keyTypeOf(definition(column)) })),
      constrained: derived || constrained.includes("") ? "all" : constrained,
      sources: [],
      parents: referencesFrom(name).map((row) => row[1] ?? ""),
      children: referencesTo(name).map((row) => row[0] ?? ""),
      sequences: [],
    };
  };
  return new Map(facts.tables.map(([name = "", isInnoDB]) => [name, describe(name, isInnoDB === "1")]));
}

function keyTypeOf([, , type = "", collation = ""]: string[]): KeyType {
  if (/^(tiny|small|medium|big)?int$/.test(type)) return "integer";
  return /^(var)?char$/.test(type) && plainCollation.test(collation) ? "caseless" : "other";
}
