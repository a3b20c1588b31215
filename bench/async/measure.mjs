// Takes one measurement with one finder, and prints it as JSON. Each gets a process of its own, since
// Hocket's async hooks would slow fast-check's promises.
//
//   node measure.mjs hocket|fast-check rates | bugs SEEDS | reported SEEDS | cold BUG SEED

import { finders } from "./finders.mjs";

const [finder, what, ...args] = process.argv.slice(2);
const { bugs } = await import(what === "reported" ? "./reported.mjs" : "./bugs.mjs");
const began = performance.now();
const find = await finders[finder]();

function assert(ok, message) {
  if (!ok) throw new Error(message);
}

async function toBug(name, seed) {
  const start = performance.now();
  const schedules = await find(bugs[name], { seed, schedules: 100_000, assert: () => assert });
  if (!schedules) throw new Error(`${finder} did not find "${name}"`);
  return { schedules, ms: performance.now() - start };
}

/** Schedules a second, with the checks turned off so that the search goes on. */
async function rate(bug) {
  let runs = 0;
  const counted = () => ++runs && (() => {});
  const start = performance.now();
  for (let seed = 1; performance.now() - start < 300; seed++)
    await find(bug, { seed, schedules: 1000, assert: counted });
  return (1000 * runs) / (performance.now() - start);
}

const result = {};
if (what === "cold") {
  await toBug(args[0], Number(args[1]));
  result[args[0]] = [{ ms: performance.now() - began }];
} else {
  await rate(Object.values(bugs)[5]); // warms up
  for (const name of Object.keys(bugs)) {
    result[name] = what === "rates" ? [{ rate: await rate(bugs[name]) }] : [];
    for (let seed = 1; seed <= args[0]; seed++) result[name].push(await toBug(name, seed));
  }
}
console.log(JSON.stringify(result));
