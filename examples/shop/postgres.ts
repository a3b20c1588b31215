// Starts a scratch PostgreSQL for the tests, and removes it afterwards. It listens only on a socket in its own folder.

import { execFileSync } from "node:child_process";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";

const missing = `the shop's tests need PostgreSQL, and initdb is not on the PATH. Install it with one of:
  sudo apt install postgresql
  brew install postgresql
  micromamba install -c conda-forge postgresql`;

function findPrograms(): string {
  const debian = "/usr/lib/postgresql";
  const versions = existsSync(debian) ? readdirSync(debian).map((version) => join(debian, version, "bin")) : [];
  const folders = [...(process.env.PATH ?? "").split(delimiter), ...versions];
  const found = folders.find((folder) => existsSync(join(folder, "initdb")));
  if (!found) throw new Error(missing);
  return found;
}

export default function start(): () => void {
  const programs = findPrograms();
  const folder = mkdtempSync(join(tmpdir(), "shop-"));
  // PostgreSQL refuses to run as root.
  const nobody = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined;
  if (nobody) chownSync(folder, nobody.uid, nobody.gid);
  const run = (program: string, ...args: string[]) =>
    execFileSync(join(programs, program), ["-D", "data", ...args], { cwd: folder, stdio: "pipe", ...nobody });

  run("initdb", "--username=shop", "--auth=trust", "--no-sync");
  run("pg_ctl", "--log=log", `--options=-h '' -k '${folder}' -p 5432 -c fsync=off`, "start");
  process.env.DATABASE_URL = `postgres://shop@localhost:5432/postgres?host=${encodeURIComponent(folder)}`;
  return () => {
    run("pg_ctl", "--mode=immediate", "stop");
    rmSync(folder, { recursive: true });
  };
}
