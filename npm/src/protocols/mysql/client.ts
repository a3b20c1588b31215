// Hocket's own connection to MySQL or MariaDB.

import { createConnection, type SslOptions } from "mysql2/promise";
import { cannotOpen, fileParameter, patience, type Target } from "../opening.ts";

export interface Client {
  /** Gives each row as a list of its values in text. NULL is "". */
  ask(sql: string, ...values: unknown[]): Promise<string[][]>;
  /** InnoDB's status report, which is live. */
  innodbStatus(): Promise<string>;
  close(): Promise<void>;
}

export async function connect(target: Target): Promise<Client> {
  const { address, user, password, database } = target;
  const place = address.path ? { socketPath: address.path } : { host: address.host, port: address.port };
  // Without TLS, the server's key for the password can be trusted only if nobody is in between.
  const allowPublicKeyRetrieval =
    /^(localhost|127\.[\d.]+|::1)$/.test(address.host) || target.parameters.get("allowPublicKeyRetrieval") === "true";
  const options = { ...place, user, password, database, allowPublicKeyRetrieval, connectTimeout: patience };
  const attempt = (ssl: SslOptions | undefined) => createConnection({ ...options, ssl, rowsAsArray: true });
  const open = async () => {
    const ssl = tlsOptions(target);
    return attempt(ssl).catch((error) => {
      if (ssl || error.errno !== insecureTransport) throw error;
      return attempt({ rejectUnauthorized: false });
    });
  };
  const connection = await open().catch((error) => {
    throw cannotOpen(target, error);
  });
  // A connection that is lost makes the next question fail.
  connection.on("error", () => {});
  const ask: Client["ask"] = async (sql, ...values) => {
    const [rows] = await connection.query(sql, values);
    return Array.isArray(rows) ? (rows as unknown[][]).map((row) => row.map((value) => String(value ?? ""))) : [];
  };
  return {
    ask,
    innodbStatus: async () => (await ask("show engine innodb status"))[0]?.[2] ?? "",
    close: () => connection.end().catch(() => connection.destroy()),
  };
}

const insecureTransport = 3159;

/** Reads mysql2's `ssl={…}`, the command line's `ssl-mode`, and Prisma's `sslaccept`. */
function tlsOptions(target: Target): SslOptions | undefined {
  const { parameters } = target;
  const mode = ["ssl", "ssl-mode", "sslmode", "sslaccept"].map((name) => parameters.get(name)).find(Boolean) ?? "";
  if (mode.startsWith("{")) return JSON.parse(mode);
  const ca = fileParameter(target, "ssl-ca", "sslrootcert");
  if (/^(disabled?|false|0|prefer(red)?)$/i.test(mode) || (!mode && !ca)) return undefined;
  return {
    ca,
    cert: fileParameter(target, "ssl-cert"),
    key: fileParameter(target, "ssl-key"),
    rejectUnauthorized: ca !== undefined || !/^(required?|accept_invalid_certs)$/i.test(mode),
    verifyIdentity: /identity|full|strict/i.test(mode),
  };
}
