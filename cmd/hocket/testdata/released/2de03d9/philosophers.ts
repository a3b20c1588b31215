// Dining philosophers
//
// Each takes the left fork, then the right. In this order of turns all get to eat,
// but press "Find bugs": if everyone takes one fork, nobody gets a second. With
// `ordered`, all take the lower-numbered fork first, and no cycle can form.
import { mutex, outcome, param, task } from "hocket";

const seats = param("seats", 3, { min: 2, max: 6 });
const ordered = param("ordered", false);
const forks = Array.from({ length: seats }, (_, i) =>
  mutex(`fork ${i + 1}`),
);

function* dine(seat: number) {
  const reach = [seat, (seat + 1) % seats];
  if (ordered) reach.sort();
  const [first, second] = reach.map((i) => forks[i]);
  for (let i = 0; i < 2 * seat; i++) yield; // think
  yield* first.lock();
  yield* second.lock();
  console.log(`philosopher ${seat + 1} eats`);
  yield* second.unlock();
  yield* first.unlock();
}

for (let seat = 0; seat < seats; seat++) {
  task(() => dine(seat), { name: `philosopher ${seat + 1}` });
}
outcome(() => "everyone ate");
