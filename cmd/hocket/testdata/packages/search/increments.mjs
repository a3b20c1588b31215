// Two callers read and write one row, with a package between them that lets so many in at once.
import { Semaphore } from "async-mutex";
import { createPool } from "generic-pool";
import { assert, param, remote } from "hocket";
import pLimit from "p-limit";
import PQueue from "p-queue";
import { lastValueFrom, mergeMap, of } from "rxjs";

const through = (enter) => (job) => Promise.all([enter(job), enter(job)]);
const twice = {
  "p-limit": (n) => through(pLimit(n)),
  "p-queue": (n, queue = new PQueue({ concurrency: n })) => through((job) => queue.add(job)),
  "async-mutex": (n, seats = new Semaphore(n)) => through((job) => seats.runExclusive(job)),
  "generic-pool": (n, pool = createPool({ create: async () => ({}), destroy() {} }, { max: n })) => through((job) => pool.use(job)),
  rxjs: (n) => (job) => lastValueFrom(of(1, 2).pipe(mergeMap(job, n))),
}[param("package", "p-limit")](param("width", 1));

let row = 0;
const db = remote({ read: () => row, write: (value) => void (row = value) });
await twice(async () => db.write((await db.read()) + 1));
assert(row === 2, "an update was lost");
