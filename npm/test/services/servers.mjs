// node servers.mjs COMMAND...: runs a command while scratch servers listen on loopback, with TLS and Unix sockets.
// HOCKET_SERVERS tells it where, as JSON. A server that is not installed is left out.
// HOCKET_ONLY_SERVERS may name those that are wanted, as in "postgres redis".

import { execFile, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { homedir, tmpdir, userInfo } from "node:os";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";

const password = "s3cret-pass";
const root = mkdtempSync(join(tmpdir(), "hocket-services-"));
const [cert, key] = [join(root, "cert.pem"), join(root, "key.pem")];
const running = [];

// PostgreSQL refuses to run as root.
const nobody = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};
const run = (program, args, options) => promisify(execFile)(program, args, { cwd: root, ...options });

function find(program, accept = () => true) {
  const postgres = existsSync("/usr/lib/postgresql") ? readdirSync("/usr/lib/postgresql").reverse() : [];
  const folders = [
    ...process.env.PATH.split(delimiter),
    "/usr/sbin",
    ...postgres.map((version) => `/usr/lib/postgresql/${version}/bin`),
    join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "hocket-ci/mysql/bin"),
  ];
  return folders.map((folder) => join(folder, program)).find((path) => existsSync(path) && accept(path));
}

function write(name, text) {
  writeFileSync(join(root, name), text);
  return join(root, name);
}

async function freePort() {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address();
  await once(listener.close(), "close");
  return port;
}

function start(program, args, ready, { signal = "SIGKILL", ...options } = {}) {
  const server = spawn(program, args, { cwd: root, ...options });
  running.push({ server, signal, exited: once(server, "exit") });
  return new Promise((resolve, reject) => {
    let log = "";
    const read = (text) => {
      log = (log + text).slice(-5000);
      if (ready.test(log)) resolve();
    };
    server.stdout.on("data", read);
    server.stderr.on("data", read);
    server.on("exit", () => reject(new Error(`${program} exited:\n${log}`)));
  });
}

async function postgres() {
  const [initdb, server] = [find("initdb"), find("postgres")];
  if (!initdb || !server) return undefined;
  const port = await freePort();
  const access = ["-U", "hocket", "--pwfile", write("password", password), "--auth", "scram-sha-256"];
  await run(initdb, ["-D", "postgres", ...access, "--encoding", "UTF8", "--no-locale", "--no-sync"], nobody);
  // New statistics would change a plan, and with it what a serializable transaction locks.
  const settings = [
    "fsync=off",
    "autovacuum=off",
    "max_connections=200",
    "ssl=on",
    `ssl_cert_file=${cert}`,
    `ssl_key_file=${key}`,
  ];
  const args = ["-D", "postgres", "-h", "127.0.0.1", "-p", port, "-k", root, ...settings.flatMap((one) => ["-c", one])];
  await start(server, args, /ready to accept connections/, { ...nobody, signal: "SIGQUIT" });
  return { url: `postgres://hocket:${password}@127.0.0.1:${port}/postgres`, socket: root, pooled: await pooler(port) };
}

/** Gives the URL of a PgBouncer before the server on that port. */
async function pooler(serverPort) {
  const server = find("pgbouncer");
  if (!server) return undefined;
  const port = await freePort();
  const users = write("users", `"hocket" "${password}"\n`);
  const settings = `[databases]\n* = host=127.0.0.1 port=${serverPort}\n[pgbouncer]\nlisten_addr = 127.0.0.1
listen_port = ${port}\nunix_socket_dir =\nauth_type = scram-sha-256\nauth_file = ${users}\n`;
  await start(server, [write("pgbouncer.ini", settings)], /process up/, nobody);
  return `postgres://hocket:${password}@127.0.0.1:${port}/postgres`;
}

async function innodb(name, server, prepare, more) {
  const port = await freePort();
  const socket = join(root, `${name}.sock`);
  mkdirSync(join(root, `${name}-tmp`));
  const settings = [
    "--no-defaults",
    `--user=${userInfo().username}`,
    `--datadir=${join(root, name)}`,
    `--tmpdir=${join(root, `${name}-tmp`)}`,
    "--skip-log-bin",
    "--innodb-flush-method=nosync",
    "--innodb-flush-log-at-trx-commit=0",
    "--innodb-doublewrite=0",
    "--character-set-server=utf8mb4",
  ];
  await prepare(settings);
  const grants = write(
    `${name}.sql`,
    `create user hocket@localhost identified by '${password}';\ngrant all on *.* to hocket@localhost with grant option;\n` +
      "delete from mysql.user where user = '';\nflush privileges;\n",
  );
  const access = ["--bind-address=127.0.0.1", `--port=${port}`, `--socket=${socket}`, `--init-file=${grants}`];
  const tls = [`--ssl-cert=${cert}`, `--ssl-key=${key}`];
  await start(server, [...settings, ...access, ...tls, ...more], /ready for connections/);
  return { url: `mysql://hocket:${password}@127.0.0.1:${port}/mysql`, socket };
}

function mariadb() {
  const [install, server] = [find("mariadb-install-db"), find("mariadbd")];
  if (!install || !server) return undefined;
  const small = "--innodb-log-file-size=8M";
  return innodb("mariadb", server, (settings) => run(install, [...settings, small, "--skip-test-db"]), [small]);
}

function mysql() {
  const server = find("mysqld", (path) => !spawnSync(path, ["--version"]).stdout.includes("MariaDB"));
  if (!server) return undefined;
  return innodb("mysql", server, (settings) => run(server, [...settings, "--initialize-insecure"]), ["--mysqlx=off"]);
}

async function redis() {
  const server = find("redis-server");
  if (!server) return undefined;
  const [port, tlsPort] = await Promise.all([freePort(), freePort()]);
  const socket = join(root, "redis.sock");
  const tls = { "tls-port": tlsPort, "tls-cert-file": cert, "tls-key-file": key, "tls-auth-clients": "no" };
  const settings = { bind: "127.0.0.1", port, unixsocket: socket, requirepass: password, save: "", ...tls };
  const args = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, value]);
  await start(server, args, /Ready to accept connections/i);
  return { url: `redis://:${password}@127.0.0.1:${port}`, tlsPort, socket };
}

async function startAll() {
  if (nobody.uid) chownSync(root, nobody.uid, nobody.gid);
  const subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1"];
  const files = ["-keyout", key, "-out", cert];
  await run("openssl", ["req", "-x509", "-newkey", "rsa:2048", "-nodes", ...subject, ...files], nobody);
  const wanted = process.env.HOCKET_ONLY_SERVERS?.split(" ");
  const starters = Object.entries({ postgres, mariadb, mysql, redis }).filter(
    ([name]) => wanted?.includes(name) ?? true,
  );
  const started = await Promise.allSettled(starters.map(async ([name, starter]) => [name, await starter()]));
  const failed = started.find(({ reason }) => reason);
  if (failed) throw failed.reason;
  return { password, cert, key, ...Object.fromEntries(started.map(({ value }) => value)) };
}

try {
  const HOCKET_SERVERS = JSON.stringify(await startAll());
  const [program, ...args] = process.argv.slice(2);
  const command = spawn(program, args, { stdio: "inherit", env: { ...process.env, HOCKET_SERVERS } });
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => command.kill(signal));
  const [status] = await once(command, "exit");
  process.exitCode = status ?? 1;
} finally {
  for (const { server, signal } of running) server.kill(signal);
  await Promise.all(running.map(({ exited }) => exited));
  rmSync(root, { recursive: true, force: true });
}
