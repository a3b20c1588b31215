const hocket = require("hocket");

require("./shared.cjs")({ test, expect, hocket, fakeTimers: jest.useFakeTimers, realTimers: jest.useRealTimers });

test("a module can be loaded anew for each schedule", async () => {
  const body = ({ load }) => load(require("hocket").remote(() => 1));
  const kept = require("./cached.cjs");
  await expect(hocket.explore(() => body(kept))).rejects.toThrow(/outlives a run/);
  const setup = () => jest.resetModules() && require("./cached.cjs");
  expect((await hocket.explore(body, { setup })).verdict).toBe("pass");
});
