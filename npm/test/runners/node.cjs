const assert = require("node:assert/strict");
const { mock, test } = require("node:test");

require("./shared.cjs")({
  test,
  expect: (value) => ({
    toThrow: () => assert.throws(value),
    toBe: (want) => assert.equal(value, want),
    toMatch: (want) => assert.match(value, want),
  }),
  hocket: require("hocket"),
  fakeTimers: () => mock.timers.enable(),
  realTimers: () => mock.timers.reset(),
});
