// Taking turns
//
// Each `yield` hands over to the next task in line. The two alternate until the
// short one ends; then the long one has every turn to itself.
import { param, task } from "hocket";

const long = param("long", 10, { min: 1, max: 20 });
const short = param("short", 5, { min: 1, max: 20 });

function* count(name: string, rounds: number) {
  for (let round = 1; round <= rounds; round++) {
    console.log(`${name}, round ${round}`);
    yield; // let the next task have a turn
  }
}

task(() => count("tick", long), { name: "tick" });
task(() => count("tock", short), { name: "tock" });
