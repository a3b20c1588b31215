import * as hocket from "hocket";
import { expect, test, vi } from "vitest";
import shared from "./shared.cjs";

shared({ test, expect, hocket, fakeTimers: vi.useFakeTimers, realTimers: vi.useRealTimers });

// Types take lines that the compiled file lacks.
interface Cache {
  load(read: () => Promise<number>): Promise<number>;
}

test("a module can be loaded anew for each schedule", async () => {
  const body = ({ load }: Cache) => load(hocket.remote(() => 1));
  const setup = (): Promise<Cache> => vi.resetModules() && import("./cached.cjs");
  expect((await hocket.explore(body, { setup })).verdict).toBe("pass");
});

test("places go through the source map", async () => {
  const { message } = await hocket
    .explore(async () => {
      const mapped = hocket.remote((): number => 1);
      expect(await mapped()).toBe(2);
    })
    .catch((error) => error);
  expect(message).toMatch(/calls mapped\(\)\n.*vitest\.ts:22 {2}expect\(await mapped/);
  expect(message).toMatch(/vitest\.ts:22:\d+: main failed with AssertionError: expected 1 to be 2/);
});

test("the runner's own traffic is not the body's", async () => {
  const body = () => hocket.sleep(1).then(() => console.log("printed in a replay"));
  const { outcomes } = await hocket.explore(body);
  expect((await hocket.explore(body, { replay: outcomes[0].replay })).schedules).toBe(1);
});

test("a spy stays in place", async () => {
  const spy = vi.spyOn(console, "warn").mockImplementation(() => {});
  await hocket.explore(() => hocket.sleep(1).then(() => console.warn("seen")));
  expect(spy).toHaveBeenCalledWith("seen");
});
