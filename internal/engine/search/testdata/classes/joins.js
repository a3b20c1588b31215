// N tasks that share nothing, and are joined: one class.
import { join, param, spawn, task } from "hocket";

const n = param("N", 10);
task(function* () {
  const tasks = [];
  for (let i = 0; i < n; i++) {
    tasks.push(
      yield* spawn(function* () {
        yield;
      }),
    );
  }
  for (const each of tasks) yield* join(each);
});
