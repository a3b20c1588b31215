// What the protocols share in opening Hocket's own connection.

import { readFileSync } from "node:fs";
import type { Address } from "./protocol.ts";
import { hide } from "./wording.ts";

/** What an entry says about its server. */
export interface Target {
  readonly address: Address;
  readonly shown: string;
  readonly user: string;
  readonly password: string;
  readonly database: string;
  /** The scheme asks for TLS, as rediss:// does. */
  readonly secure: boolean;
  readonly parameters: URLSearchParams;
}

/** The real milliseconds that a server has to accept a connection. */
export const patience = 5000;

/** The error for a connection that could not be opened. It has no `cause`, in which a driver may keep the password. */
export function cannotOpen(target: Target, error: unknown): Error {
  const { code, message } = error as { code?: string; message?: string };
  const down = /^(ECONNREFUSED|ENOENT|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH)$/.test(code ?? "");
  const reason = down
    ? `nothing answers there (${code}); start the server, or correct its address in services`
    : `${hide(message || String(code), [target.password])}; check its entry in services`;
  return new Error(`cannot connect to ${target.shown}: ${reason}`);
}

/** Reads the certificate or key that the first present of these parameters names. */
export function fileParameter(target: Target, ...names: string[]): string | undefined {
  const path = names.map((name) => target.parameters.get(name)).find(Boolean);
  return path ? readFileSync(path, "utf8") : undefined;
}
