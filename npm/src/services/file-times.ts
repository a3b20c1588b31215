// Puts the times of files on the virtual clock. Otherwise a lock file that is made after a virtual minute
// would look a minute old.

import fs from "node:fs";
import { dirname } from "node:path";
import type { Description } from "../node/files.ts";
import type { Run } from "../run/run.ts";
import { asHocket } from "./lineage.ts";

/** Where Node's array of a stat has the device, the inode, and each time's seconds. Nanoseconds follow those. */
const [device, inode, mtime, ctime, birthtime] = [0, 7, 12, 14, 16];

/** Virtual milliseconds, by their place in that array. */
type Times = Map<number, number>;
type File = string | number;

const ownTimes = /^(lstat|symlink|lchown|lutimes|rename|link)$/;

function identify(file: File, follow: boolean): string | undefined {
  const stat = follow ? fs.statSync : fs.lstatSync;
  try {
    const { dev, ino } = asHocket(() => (typeof file === "number" ? fs.fstatSync(file) : stat(file)));
    return `${dev} ${ino}`;
  } catch {
    return undefined;
  }
}

export class FileTimes {
  /** The files that each run has changed. */
  private readonly changed = new WeakMap<Run, Map<string, Times>>();

  /** Is called just before a step. It may give a function, which needs the result if the step succeeds. */
  watch(run: Run, step: Description): ((value: unknown) => void) | undefined {
    const { verb, paths, fd, args } = step;
    if (/^[fl]?stat$/.test(verb)) return (stat) => this.translate(run, stat as Float64Array | undefined);
    if (!step.writes) return undefined;
    const follow = !ownTimes.test(verb);
    const file = fd ?? (paths.at(-1) as string);
    const existed = identify(file, follow) !== undefined;
    const empties = verb === "open" && ((args[1] as number) & fs.constants.O_TRUNC) !== 0;
    return (value) => {
      const renames = /^(rename|link|unlink|rmdir)$/.test(verb);
      const isNew = !existed && !renames;
      if (isNew) this.stamp(run, verb === "mkdtemp" ? String(value) : file, follow, [mtime, ctime, birthtime]);
      else if (empties || /^(write|ftruncate|copyFile)/.test(verb)) this.stamp(run, file, follow, [mtime, ctime]);
      else if (/utimes$/.test(verb)) this.stamp(run, file, follow, [ctime])?.delete(mtime);
      else if (/(chmod|chown|rename|^link)$/.test(verb)) this.stamp(run, file, follow, [ctime]);
      const entries = verb === "rename" ? paths : isNew || renames ? paths.slice(-1) : [];
      for (const path of entries) this.stamp(run, dirname(path), true, [mtime, ctime]);
    };
  }

  private stamp(run: Run, file: File, follow: boolean, places: number[]): Times | undefined {
    const id = identify(file, follow);
    if (id === undefined || run.over) return undefined;
    const files = this.changed.get(run) ?? new Map<string, Times>();
    const times: Times = files.get(id) ?? new Map();
    for (const place of places) times.set(place, Math.floor((run.epoch ?? 0) + run.go.now()));
    this.changed.set(run, files.set(id, times));
    return times;
  }

  private translate(run: Run, stat: Float64Array | BigInt64Array | undefined): void {
    if (!stat) return;
    const cast = typeof stat[0] === "bigint" ? BigInt : Number;
    for (const [place, time] of this.changed.get(run)?.get(`${Number(stat[device])} ${Number(stat[inode])}`) ?? []) {
      stat[place] = cast(Math.floor(time / 1000));
      stat[place + 1] = cast((time % 1000) * 1e6);
    }
  }
}
