// What a body can do that leaves a search without a verdict, and the cure for each.

export const twoSearches =
  "another search is still running in this process, and two cannot share the clock\n" +
  "await each explore(), and keep them out of concurrent tests; " +
  "if the test before this one timed out, give it more time or a smaller `budget`";

export const fakeTimers =
  "the test runner's fake timers or fake Date are on, and explore() has its own virtual clock\n" +
  "turn them off first, with vi.useRealTimers(), jest.useRealTimers() or mock.timers.reset(); " +
  "the option `epoch` sets the date";

export const unknownTimers = "the timers of this runtime are not those of Node 20 or later; run the tests with Node";

const behindRemote =
  "put it behind remote(), as in `const read = remote(readFile)`; " +
  "what only prepares a run, such as an import(), goes into the option `setup`";

export const realIO = (what: string) =>
  `the body starts real I/O (${what}), whose timing a search cannot choose\n${behindRemote}`;

export const wokenFromOutside =
  "something real woke the body between two turns, such as a worker, a socket, an import(), " +
  `or a timer or a promise from before the search\n${behindRemote}`;

export const unmockedFetch =
  "fetch would go to the real network, whose timing a search cannot choose\n" +
  "answer it with mockFetch((request) => new Response(…)), at the start of the body";

export const leftOver = (what: string) =>
  `${what} is left over from an earlier schedule, so there is no verdict\n` +
  "something that outlives a run holds it, such as a module's queue, cache or client; " +
  "make that inside the body, or reset it in the option `setup`";

export const unseenIO = (call: string) =>
  `${call} went on between two turns, so it does real I/O that Hocket did not wait for\n` +
  "give its remote() the option `io: true`, and let it await that I/O before any sleep()";

export const slowIO = (call: string, ms: number) =>
  `${call} started real I/O, and has not finished after ${ms} ms\n` +
  "no other call arrives meanwhile, so it cannot wait for a lock or a connection that another holds; " +
  "if it is only slow, raise the option `ioTimeout`";

export const spinsOnClock =
  "a loop keeps reading the clock, which stands still within a turn; await sleep() or a timer in it";

export const misfit = "\nif other tests call explore() too, select only the one that gave the token";

/** Stands for an export of the task file's module that Node cannot offer. */
export const needsCommandLine = (name: string) => (): never => {
  throw new Error(`${name} needs the command line; put this code in a task file, and run \`hocket explore FILE\``);
};
