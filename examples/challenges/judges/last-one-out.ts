// Forbids: mutex semaphore
import { all, assert, choose } from "hocket";
import * as fix from "../last-one-out.ts";
import { needs, trial } from "./judge.ts";

needs(fix, "leave", "present");
const guests = choose([2, 3]);
let leaving = 0;
let lightOn = true;

function* guest() {
  leaving++;
  yield* fix.leave(() => {
    assert(leaving === guests, "the light goes off while a guest is still there");
    assert(lightOn, "the light is turned off twice");
    lightOn = false;
  });
}

function* party() {
  yield* fix.present.set(guests);
  yield* all(Array.from({ length: guests }, () => guest));
  assert(!lightOn, "all have left, and the light is still on");
}

trial({ party });
