// The two ways to search a bug in Node. Each gives how many schedules it took to the failure, or undefined.

/**
 * Gives fast-check's scheduler the orders that Hocket has: a call's arrival is scheduled, and its reply.
 * With scheduleFunction alone a call takes effect at once, and "stale cache fill" cannot be found.
 */
function scheduled(scheduler, faults, assert) {
  const timers = [];
  let now = 0;
  return {
    assert,
    remote(service, { fails = 0 } = {}) {
      const wrap = (method) => {
        const reply = scheduler.scheduleFunction(async (...args) => {
          const fault = fails > 0 && faults.next().value;
          if (fault) fails--;
          const result = fault !== "call" && method(...args);
          if (fault) throw new Error("lost");
          return result;
        });
        return (...args) => scheduler.schedule(Promise.resolve()).then(() => reply(...args));
      };
      if (typeof service === "function") return wrap(service);
      return Object.fromEntries(Object.entries(service).map(([name, method]) => [name, wrap(method)]));
    },
    // The scheduler says when a timer fires. It is always the earliest, as on a real clock.
    sleep: (ms) =>
      new Promise((resolve) => {
        timers.push({ due: now + ms, resolve });
        scheduler.schedule(Promise.resolve()).then(() => {
          const next = timers.sort((a, b) => a.due - b.due).shift();
          now = next.due;
          next.resolve();
        });
      }),
  };
}

export const finders = {
  async "fast-check"() {
    const { default: fc } = await import("fast-check");
    return async (bug, { seed, schedules, assert }) => {
      const faults = /fails:/.test(bug) ? [fc.infiniteStream(fc.constantFrom("", "call", "reply"))] : [];
      const property = fc.asyncProperty(fc.scheduler(), ...faults, async (scheduler, faults) => {
        await scheduler.waitFor(bug(scheduled(scheduler, faults, assert())));
      });
      const result = await fc.check(property, { seed, numRuns: schedules });
      if (result.failed && fc.defaultReportMessage(result)) return result.numRuns;
    };
  },

  async hocket() {
    const { explore, remote, sleep } = await import("hocket");
    console.warn = () => {}; // each search says that it is a sample
    return (bug, { seed, schedules, assert }) =>
      explore(() => bug({ remote, sleep, assert: assert() }), { seed, schedules }).then(
        () => undefined,
        (error) => error.report.schedules,
      );
  },
};
