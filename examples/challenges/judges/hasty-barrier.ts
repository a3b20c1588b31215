import { assert } from "hocket";
import * as fix from "../hasty-barrier.ts";
import { needs, trial } from "./judge.ts";

needs(fix, "barrier");
const strokes = [0, 0];

function* row(me: number) {
  for (let stroke = 1; stroke <= 3; stroke++) {
    strokes[me] = stroke;
    yield* fix.barrier(me);
    assert(strokes[1 - me] >= stroke, `a rower passes the barrier alone, after stroke ${stroke}`);
    yield;
  }
}

trial({ port: () => row(0), starboard: () => row(1) });
