// The hasty barrier
//
// Two rowers must finish each stroke before either begins the next. The
// barrier works once. Make one rower slip through it alone the second time.
// Then build a barrier that can be used again.
import { assert, semaphore, task } from "hocket";

const gate = semaphore(0, "gate");
let arrived = 0;

/** Waits for the other rower. The rowers are 0 and 1. */
export function* barrier(_rower: number) {
  if (++arrived === 2) {
    arrived = 0;
    yield* gate.release();
    yield* gate.release();
  }
  yield* gate.acquire();
}

const strokes = [0, 0];
function* row(me: number) {
  for (let stroke = 1; stroke <= 2; stroke++) {
    strokes[me] = stroke;
    yield; // pull
    yield; // recover
    yield* barrier(me);
    assert(strokes[1 - me] >= stroke, "passed the barrier alone");
  }
}

task(() => row(0), { name: "port" });
task(() => row(1), { name: "starboard" });
