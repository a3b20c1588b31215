// The first test times out in a search that would take ten minutes.

const { explore, remote } = require("hocket");

const noop = () => {};
const calls = (count) => () => Promise.all(Array.from({ length: count }, remote(noop)));

test("times out", () => explore(calls(12), { budget: 600_000, schedules: 1e9 }), 200);
test("goes on", () => explore(calls(2)), 30_000);
