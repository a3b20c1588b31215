import { assert, choose, param, sleep } from "hocket";
import * as fix from "../one-bridge.ts";
import { needs, trial } from "./judge.ts";

needs(fix, "cross");
// In the long run, one car takes the bridge again and again while the other waits for it.
const endurance = param("endurance", false);
const usual = choose([
  [1, 1],
  [2, 0],
  [0, 1],
  [2, 1],
]);
const trips = endurance ? [1100, 1100] : usual;
let cars = 0;

function* travel(car: number) {
  for (let trip = 0; trip < trips[car]; trip++) {
    let drives = 0;
    yield* fix.cross(function* () {
      assert(++cars === 1, "two cars are on the bridge");
      if (endurance) yield* sleep(1);
      else yield;
      cars--;
      drives++;
    }, car);
    assert(drives === 1, `cross() has to drive once, and drove ${drives} times`);
  }
}

trial({ northbound: () => travel(0), southbound: () => travel(1) });
