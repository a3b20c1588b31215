// A Redis server.

import type { Target } from "../opening.ts";
import type { Conversation, Server, Wait } from "../protocol.ts";
import { Client } from "./client.ts";
import { RedisConversation, type Shared } from "./conversation.ts";
import { Expiry } from "./expiry.ts";

/** The scripts of every search of this process, since a client sends a script's text only once. */
const scripts = new Map<string, string>();

export async function open(target: Target): Promise<Server> {
  const client = await Client.connect(target);
  await check(client).catch(async (error) => {
    await client.close();
    throw new Error(`cannot search on ${target.shown}: ${error.message}`);
  });
  const expiry = new Expiry(client);
  const shared: Shared = { password: target.password, client, expiry, scripts, blocking: new Map() };
  return {
    multiplexed: true,
    follow: (link) => new RedisConversation(link, shared),
    begin: (clock) => void expiry.begin(clock),
    end: (clock) => expiry.end(clock),
    waits: (busy) => findWaits(busy as RedisConversation[], shared),
    cancel: (conversation) => (conversation as RedisConversation).timeOut(),
    close: () => expiry.end().finally(() => client.close()),
  };
}

async function check(client: Client): Promise<void> {
  const version = await client.ask(["eval", "return rawget(redis, 'REDIS_VERSION')", "0"]).catch((error) => {
    throw new Error(`${error.message}; Hocket runs scripts to expire keys on the virtual clock, so allow +@scripting`);
  });
  if (version.text === null) throw new Error("Hocket needs Redis 7 or later");
}

async function findWaits(busy: RedisConversation[], { client, blocking }: Shared): Promise<Map<Conversation, Wait>> {
  const candidates = busy.filter((connection) => blocking.has(connection));
  if (candidates.length === 0) return new Map();
  const list = await client.ask(["client", "list"]).catch((error) => {
    throw new Error(`${error.message}; to follow a blocking command, Hocket needs +client`);
  });
  const blocked = [...(list.text ?? "").matchAll(/^id=(\d+) .* flags=\w*b/gm)].map(([, id]) => id);
  return new Map(candidates.filter(({ id }) => blocked.includes(id)).map((waiter) => [waiter, { holders: [] }]));
}
