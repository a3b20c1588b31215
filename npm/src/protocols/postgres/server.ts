// A PostgreSQL server, and Hocket's own connection to it.

import type { ConnectionOptions } from "node:tls";
import { Client } from "pg";
import { cannotOpen, fileParameter, patience, type Target } from "../opening.ts";
import type { Server } from "../protocol.ts";
import { PostgresCatalog } from "./catalog.ts";
import { PostgresConversation, type Shared } from "./conversation.ts";
import { Waits } from "./waits.ts";

const aboutServer = `select pg_backend_pid() as pid, current_database() as database,
  current_setting('server_version_num')::int as version,
  (select setting::int from pg_settings where name = 'deadlock_timeout') as "deadlockTimeout",
  has_function_privilege('pg_blocking_pids(int)', 'execute') as "seesLocks"`;

export async function open(target: Target): Promise<Server> {
  const client = await connect(target);
  const facts = await check(client).catch(async (error) => {
    await client.end();
    throw new Error(`cannot search on ${target.shown}: ${error.message}`);
  });
  const catalog = new PostgresCatalog(client, facts.database);
  const shared: Shared = { password: target.password, catalog, running: new Map(), latest: undefined };
  const waits = new Waits(client, shared, facts.deadlockTimeout);
  return {
    multiplexed: false,
    follow: (link) => new PostgresConversation(link, shared),
    begin: (_clock, last) => void catalog.expire(last),
    waits: (busy, all) => waits.find(busy as PostgresConversation[], all as PostgresConversation[]),
    cancel: async (conversation) => void (await waits.cancel(conversation as PostgresConversation)),
    close: () => client.end(),
  };
}

async function check(client: Client): Promise<{ database: string; deadlockTimeout: number }> {
  const [facts] = (await client.query(aboutServer)).rows;
  if (facts.version < 120000) throw new Error("Hocket needs PostgreSQL 12 or later");
  if (facts.pid !== Reflect.get(client, "processID")) {
    throw new Error("a pooler such as PgBouncer hides who waits for whom; connect the test to PostgreSQL itself");
  }
  if (!facts.seesLocks) {
    throw new Error("the role may not ask who waits for a lock; GRANT EXECUTE ON FUNCTION pg_blocking_pids to it");
  }
  // Planning the look-up in the catalog takes far longer than running it.
  await client.query("set plan_cache_mode = force_generic_plan; set jit = off; set enable_seqscan = off");
  return facts;
}

async function connect(target: Target): Promise<Client> {
  const { address, parameters } = target;
  const mode = parameters.get("sslmode") ?? parameters.get("ssl") ?? process.env.PGSSLMODE ?? "prefer";
  const attempt = async (secure: boolean) => {
    const client = new Client({
      host: address.path?.replace(/\/[^/]*$/, "") ?? address.host,
      port: Number(address.path?.split(".").at(-1) ?? address.port),
      user: target.user,
      password: target.password,
      database: target.database,
      ssl: secure && tlsOptions(target, mode),
      application_name: "hocket",
      connectionTimeoutMillis: patience,
    });
    // A connection that is lost makes the next question fail.
    client.on("error", () => {});
    await client.connect().catch((error) => {
      client.connection.stream.destroy();
      throw /password must be a/.test(error.message) ? new Error("the server asks for a password") : error;
    });
    return client;
  };
  try {
    if (address.path || /^(disable|false|0)$/.test(mode)) return await attempt(false);
    if (!/^(prefer|allow)$/.test(mode)) return await attempt(true);
    return await attempt(true).catch((error) => {
      if (/does not support SSL|pg_hba/.test(error.message)) return attempt(false);
      throw error;
    });
  } catch (error) {
    throw cannotOpen(target, error);
  }
}

/** The modes mean what they do to libpq. */
function tlsOptions(target: Target, mode: string): ConnectionOptions {
  const ca = target.parameters.get("sslrootcert") === "system" ? undefined : fileParameter(target, "sslrootcert");
  const identity = { ca, cert: fileParameter(target, "sslcert"), key: fileParameter(target, "sslkey") };
  if (/^(verify-full|true|1)$/.test(mode)) return identity;
  const rejectUnauthorized = mode === "verify-ca" || (mode === "require" && ca !== undefined);
  return { ...identity, rejectUnauthorized, checkServerIdentity: () => undefined };
}
