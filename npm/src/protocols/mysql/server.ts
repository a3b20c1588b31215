// A MySQL or MariaDB server.

import type { Target } from "../opening.ts";
import type { Server } from "../protocol.ts";
import { MySQLCatalog } from "./catalog.ts";
import { type Client, connect } from "./client.ts";
import { MySQLConversation, type Shared } from "./conversation.ts";
import { Purge } from "./purge.ts";
import { lockWaits, Waits } from "./waits.ts";

export async function open(target: Target): Promise<Server> {
  const client = await connect(target);
  const { isMariaDB } = await check(client).catch(async (error) => {
    await client.close();
    throw new Error(`cannot search on ${target.shown}: ${error.message}`);
  });
  const catalog = new MySQLCatalog(client, target.database);
  const purge = new Purge(client);
  const shared: Shared = { password: target.password, catalog, purge, running: new Map() };
  const waits = new Waits(client, shared, isMariaDB);
  return {
    multiplexed: false,
    follow: (link) => new MySQLConversation(link, shared),
    begin() {
      catalog.expire();
      return purge.begin();
    },
    end: () => purge.end(),
    waits: (busy, all) => waits.find(busy as MySQLConversation[], all as MySQLConversation[]),
    async cancel(conversation) {
      // The statement may have ended with its connection.
      await client.ask("kill query ?", (conversation as MySQLConversation).id).catch(() => {});
    },
    close: () => client.close(),
  };
}

async function check(client: Client): Promise<{ isMariaDB: boolean }> {
  const [facts = []] = await client.ask("select version(), current_user(), @@performance_schema");
  const [version = "", account = "", hasPerformanceSchema] = facts;
  const need = (answer: Promise<unknown>, privilege: string) =>
    answer.catch(() => {
      const user = account.replace(/^(.*)@(.*)$/, "'$1'@'$2'");
      throw new Error(`the user may not ask who waits for a lock; run GRANT ${privilege} TO ${user}`);
    });
  const isMariaDB = version.includes("MariaDB");
  if (Number.parseInt(version, 10) < 8) throw new Error("Hocket needs MySQL 8 or later, or MariaDB");
  await need(client.innodbStatus(), "PROCESS ON *.*");
  if (isMariaDB) return { isMariaDB };
  if (hasPerformanceSchema !== "1")
    throw new Error("start the server with performance_schema on, which shows lock waits");
  await need(client.ask(lockWaits), "SELECT ON performance_schema.*");
  return { isMariaDB };
}
