// One task sends N messages to another: one class.
import { channel, param, task } from "hocket";

const n = param("N", 10);
const pipe = channel(2);
task(function* () {
  for (let i = 0; i < n; i++) yield* pipe.send(i);
});
task(function* () {
  for (let i = 0; i < n; i++) yield* pipe.recv();
});
