import { assert, choose } from "hocket";
import * as fix from "../one-bridge.ts";
import { needs, trial } from "./judge.ts";

needs(fix, "cross");
const trips = choose([
  [1, 1],
  [2, 0],
  [0, 1],
  [2, 1],
]);
let cars = 0;

function* travel(car: number) {
  for (let trip = 0; trip < trips[car]; trip++) {
    let drives = 0;
    yield* fix.cross(function* () {
      assert(++cars === 1, "two cars are on the bridge");
      yield;
      cars--;
      drives++;
    }, car);
    assert(drives === 1, `cross() has to drive once, and drove ${drives} times`);
  }
}

trial({ northbound: () => travel(0), southbound: () => travel(1) });
