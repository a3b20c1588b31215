// What PostgreSQL's catalog says of the names that statements use.
//
// Only those names are looked up, so the cost does not grow with the schema. No look-up takes a lock on a table.
// `setup` may change anything, by any connection. So they are looked up for each schedule until two in a row agree,
// after one that has changed definitions itself, and for the last.

import type { Client } from "pg";
import type { Catalog, Table } from "../sql/footprint.ts";
import type { Bound, Statement } from "../sql/statement.ts";

/** Functions that are not immutable, and yet touch no data. */
const harmless = `'^(random|random_normal|clock_timestamp|timeofday|pg_sleep.*|pg_typeof|pg_backend_pid|set_config|gen_salt|gen_random_.*|uuid_generate_.*|uuidv.)$'`;

/** Says whether the function p may read or change data. Of the built-in ones, few that are stable do. */
const hasEffects = `p.provolatile <> 'i' and p.proname !~ ${harmless}
  and (p.provolatile = 'v' or p.pronamespace <> 'pg_catalog'::regnamespace or p.proname ~ '^(pg|txid)_|_to_xml')`;

const dependenciesOf = (catalog: string, owner: string) => `${catalog} o
  join pg_depend d on d.classid = '${catalog}'::regclass and d.objid = o.oid and o.${owner} = c.oid`;

const callsFunction = (catalog: string, owner: string) => `exists (select from ${dependenciesOf(catalog, owner)}
  join pg_proc p on d.refclassid = 'pg_proc'::regclass and p.oid = d.refobjid where ${hasEffects})`;

const relationsUsed = (catalog: string, owner: string) => `array(select distinct r.relname::text
  from ${dependenciesOf(catalog, owner)}
  join pg_class r on d.refclassid = 'pg_class'::regclass and r.oid = d.refobjid where r.oid <> c.oid)`;

const lookUp = {
  name: "catalog",
  text: `select c.relname::text as name, json_build_object(
      'opaque', c.relkind not in ('r', 'v', 'm') or c.relnamespace = 'pg_catalog'::regnamespace
        or c.relrowsecurity or c.relhassubclass or exists (select from pg_inherits where inhrelid = c.oid)
        or c.relhasrules and (${callsFunction("pg_rewrite", "ev_class")} or exists (select from pg_rewrite
          where ev_class = c.oid and ev_action::text like '%:hasForUpdate true%')),
      'opaqueToChange', c.relkind <> 'r' or c.relhasrules
        or exists (select from pg_trigger where tgrelid = c.oid and (not tgisinternal or tgdeferrable))
        or ${callsFunction("pg_attrdef", "adrelid")} or ${callsFunction("pg_constraint", "conrelid")},
      'primaryKey', array(select json_build_object('column', a.attname, 'type', case
          when a.atttypid in ('int2'::regtype, 'int4'::regtype, 'int8'::regtype) then 'integer'
          when a.atttypid = 'uuid'::regtype then 'uuid'
          when a.atttypid in ('text'::regtype, 'varchar'::regtype)
            and (select collisdeterministic from pg_collation where oid = a.attcollation) then 'text'
          else 'other' end)
        from pg_index i join pg_attribute a on a.attrelid = c.oid and a.attnum = any(i.indkey)
        where i.indrelid = c.oid and i.indisprimary order by a.attnum),
      'constrained', (select case when bool_or(i.indexprs is not null or i.indpred is not null or a.attgenerated <> '')
          then '"all"' else coalesce(json_agg(a.attname), '[]') end
        from pg_index i left join pg_attribute a on a.attrelid = c.oid and a.attnum = any(i.indkey)
        where i.indrelid = c.oid and (i.indisunique or i.indisexclusion)),
      'sources', case when c.relkind = 'v' then ${relationsUsed("pg_rewrite", "ev_class")} else '{}' end,
      'parents', array(select r.relname from pg_constraint k join pg_class r on r.oid = k.confrelid
        where k.conrelid = c.oid),
      'children', array(select distinct r.relname from pg_trigger t
        join pg_constraint k on k.oid = t.tgconstraint and k.confrelid = c.oid join pg_class r on r.oid = k.conrelid
        where t.tgrelid = c.oid),
      'sequences', ${relationsUsed("pg_attrdef", "adrelid")}) as table, null as builtin
    from pg_class c
    where c.relname = any($1::name[]) and c.relkind not in ('i', 'I', 'c')
      and c.relnamespace <> 'information_schema'::regnamespace
    union all
    select p.proname::text, null, p.pronamespace = 'pg_catalog'::regnamespace
    from pg_proc p where p.proname = any($1::name[]) and ${hasEffects}`,
};

interface Row {
  readonly name: string;
  /** Null for a function. */
  readonly table: Table | null;
  readonly builtin: boolean | null;
}

/** Names that change from run to run, such as those of aliases, would otherwise pile up. */
const mostNames = 2000;

export class PostgresCatalog implements Catalog {
  private readonly client: Client;
  private readonly database: string;
  private readonly known = new Set<string>();
  private readonly tables = new Map<string, Table>();
  private readonly builtins = new Set<string>();
  private readonly functions = new Set<string>();
  private fresh = false;
  private trusted = true;
  /** The latest two look-ups agreed. */
  private steady = false;
  private loading: Promise<void> | undefined;

  constructor(client: Client, database: string) {
    this.client = client;
    this.database = database;
  }

  /** Gives the catalog for a connection to this database, if it can be relied on. */
  of(database: string | undefined): Catalog | undefined {
    return this.trusted && this.fresh && database === this.database ? this : undefined;
  }

  /** Is called before each schedule. */
  expire(last: boolean): void {
    this.steady &&= this.trusted;
    this.fresh &&= this.steady && !last;
    this.trusted = true;
  }

  /** The schedule itself changes definitions, perhaps in a transaction that Hocket cannot see into. */
  distrust(): void {
    this.trusted = false;
  }

  learn(statements: readonly Bound[]): Promise<void> | undefined {
    const names: string[] = [];
    for (const { statement } of statements) {
      if (statement.kind === "query" && !statement.plumbing) names.push(...statement.names);
    }
    const isKnown = () => this.fresh && names.every((name) => this.known.has(name));
    if (names.length === 0 || !this.trusted || isKnown()) return undefined;
    const load = () => {
      if (!this.fresh) return this.reload(names);
      return isKnown() ? undefined : this.load(names);
    };
    this.loading = Promise.resolve(this.loading).then(load, load);
    return this.loading;
  }

  private async reload(names: readonly string[]): Promise<void> {
    const older = this.known.size > mostNames ? [] : [...this.known];
    const facts = () => JSON.stringify(older.map((name) => [this.tables.get(name), this.functions.has(name)]));
    const before = facts();
    for (const cache of [this.known, this.tables, this.builtins, this.functions]) cache.clear();
    await this.load([...names, ...older]);
    const same = facts() === before;
    if (this.steady && !same) {
      throw new Error("the definition of a table or a function changed during the search; let `setup` restore it");
    }
    this.steady = same && older.length > 0;
    this.fresh = true;
  }

  private async load(names: readonly string[]): Promise<void> {
    const asked = new Set(names);
    let wanted = [...asked].filter((name) => !this.known.has(name));
    while (wanted.length > 0) {
      const { rows } = await this.client.query<Row>({ ...lookUp, values: [wanted] });
      for (const row of rows) this.add(row);
      const related = rows.flatMap(({ table }) => (table ? [...table.sources, ...table.children] : []));
      wanted = [...new Set(related)].filter((name) => !asked.has(name) && !this.known.has(name));
      for (const name of wanted) asked.add(name);
    }
    for (const name of asked) this.known.add(name);
  }

  private add({ name, table, builtin }: Row): void {
    if (!table) {
      (builtin ? this.builtins : this.functions).add(name);
      return;
    }
    const namesake = this.tables.get(name);
    this.tables.set(name, namesake ? merge(namesake, table) : table);
  }

  table(name: string): Table | undefined {
    return this.tables.get(name);
  }

  hidesEffects({ names, calls }: Statement): boolean {
    // A function of one row can be called without brackets, as `row.function`.
    const isDoubtful = (name: string) =>
      !this.known.has(name) || this.functions.has(name) || (calls.has(name) && this.builtins.has(name));
    return names.has("information_schema") || [...names].some(isDoubtful);
  }
}

/** One table that stands for two of the same name. */
function merge(a: Table, b: Table): Table {
  const sameKey = JSON.stringify(a.primaryKey) === JSON.stringify(b.primaryKey);
  return {
    opaque: a.opaque || b.opaque,
    opaqueToChange: a.opaqueToChange || b.opaqueToChange,
    primaryKey: sameKey ? a.primaryKey : [],
    constrained: a.constrained === "all" || b.constrained === "all" ? "all" : [...a.constrained, ...b.constrained],
    sources: [...a.sources, ...b.sources],
    parents: [...a.parents, ...b.parents],
    children: [...a.children, ...b.children],
    sequences: [...a.sequences, ...b.sequences],
  };
}
