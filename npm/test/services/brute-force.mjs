// Runs sessions' steps in every order that the server allows, without Hocket. It is the oracle of the property test.

import { setImmediate } from "node:timers/promises";

/**
 * Each session is a list of steps, which are functions that never reject. `isBlocked(index)` asks the server whether a
 * session waits for a lock. `finish` is given the steps' results, and gives the outcome of that order.
 */
export async function allOutcomes({ sessions, setup, isBlocked, finish }) {
  const outcomes = new Set();
  const prefixes = [[]];
  while (prefixes.length > 0) {
    const order = prefixes.pop();
    const results = sessions.map(() => []);
    const busy = new Set();
    await setup();
    for (let turn = 0; results.some((done, index) => done.length < sessions[index].length); ) {
      const ready = [...sessions.keys()].filter((index) => !busy.has(index) && sessions[index][results[index].length]);
      // If none is, the server has a deadlock to break.
      if (ready.length > 0) {
        if (turn === order.length) {
          prefixes.push(...ready.slice(1).map((index) => [...order, index]));
          order.push(ready[0]);
        }
        // Which victim the server picks is up to its timers, so an order may not be possible a second time.
        const index = ready.includes(order[turn]) ? order[turn] : ready[0];
        turn++;
        busy.add(index);
        sessions[index][results[index].length]().then((result) => {
          results[index].push(result);
          busy.delete(index);
        });
      }
      await settle(busy, isBlocked);
    }
    outcomes.add(JSON.stringify(await finish(results)));
  }
  return [...outcomes].sort();
}

async function settle(busy, isBlocked) {
  for (;;) {
    await setImmediate();
    const waiting = [...busy];
    const blocked = await Promise.all(waiting.map(isBlocked));
    if (blocked.every(Boolean) && busy.size === waiting.length) return;
  }
}
