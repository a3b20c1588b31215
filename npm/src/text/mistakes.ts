// What a body can do that leaves a search without a verdict, and the cure for each.

export const nestedSearch =
  "the body of a search calls explore(), and two searches cannot share the clock\n" + "move it out of the body";

export const testIsOver = "the test timed out before its search had ended; give it more time";

export const fakeTimers =
  "the test runner's fake timers or fake Date are on, and explore() has its own virtual clock\n" +
  "turn them off first, with vi.useRealTimers(), jest.useRealTimers() or mock.timers.reset(); " +
  "the option `epoch` sets the date";

export const unknownTimers = "the timers of this runtime are not those of Node 20 or later; run the tests with Node";

const behindRemote =
  "for databases, servers, files and the thread pool, give explore() the option `services`; put anything else behind remote(); " +
  "what only prepares a run, such as an import(), goes into the option `setup`";

export const realIO = (what: string) =>
  `the body starts real I/O (${what}), whose timing a search cannot choose\n${behindRemote}`;

export const wokenFromOutside =
  "something real woke the body between two turns, such as a worker, a socket, an import(), " +
  `or a timer or a promise from before the search\n${behindRemote}`;

export const unmockedFetch =
  "fetch would go to the real network, whose timing a search cannot choose\n" +
  "answer it with mockFetch((request) => new Response(…)), at the start of the body, or list its server in the option `services`";

export const leftOver = (what: string) =>
  `${what} is left over from an earlier schedule, so there is no verdict\n` +
  "something that outlives a run holds it, such as a module's queue, cache or client; " +
  "make that inside the body, or reset it in the option `setup`";

export const unseenIO = (call: string) =>
  `${call} went on between two turns, so it does real I/O that Hocket did not wait for\n` +
  "give its remote() the option `io: true`, and let it await that I/O before any sleep()";

export const slowIO = (call: string, ms: number) =>
  `${call} started real I/O, and has not finished after ${ms} ms\n` +
  "no other call arrives meanwhile, so it cannot wait for a lock or a connection that another holds; for that, use the option `services`; " +
  "if it is only slow, raise the option `ioTimeout`";

export const severalTrips = (call: string) =>
  `${call} makes several trips of real I/O in one call, and the search ran them as one step, so there is no verdict\n` +
  "drop that remote() and give explore() the option `services`, which searches each trip; " +
  "if nothing can come between them, say remote(…, { atomic: true })";

export const unknownTrips = (call: string) =>
  `${call} does real I/O that Hocket cannot see, and the search ran it as one step, so there is no verdict\n` +
  "if nothing can come between its trips, say remote(…, { atomic: true }); if not, make each trip a call of its own";

export const inconclusive =
  "that is too little for a green test\n" +
  "search fewer clients or calls; or ask for a sample, with the option `schedules` or `budget`";

export const spinsOnClock =
  "a loop keeps reading the clock, which stands still within a turn; await sleep() or a timer in it";

export const replayPasses = "the schedule of HOCKET_REPLAY does not fail this test, so explore() searches as usual";

export const stateOutlives = (difference: string) =>
  `state outlives a run, so there is no verdict: ${difference}\n` +
  "make it inside the body, or reset it in the option `setup`";

/** Stands for an export of the task file's module that Node cannot offer. */
export const needsCommandLine = (name: string) => (): never => {
  throw new Error(`${name} needs the command line; put this code in a task file, and run \`hocket explore FILE\``);
};

export const unlisted = (address: string) =>
  `the body connects to ${address}, which is not in the option \`services\`, so nothing was sent\n` +
  "list it there, or answer its requests with mockFetch or remote";

export const unknownUnixSocket =
  "the body writes to a Unix socket that was open before the search, and Hocket cannot tell where it leads\n" +
  "list just one Unix socket in `services`, or let the driver connect in `setup`";

export const http2 =
  "Hocket cannot follow HTTP/2, nor gRPC over it\nuse HTTP/1.1 in tests, or wrap that call in remote()";

export const ofService = (name: string, error: unknown) => `${name}: ${(error as Error | undefined)?.message ?? error}`;

export const neverEnds = (statement: string, name: string, ms: number) =>
  `\`${statement}\` has not ended after ${ms} ms on ${name}, and waits for no lock of the search's own\n` +
  "see whether something outside the search holds one; if it is only slow, raise the option `ioTimeout`";

export const neverQuiet = (what: string, ms: number) =>
  `a turn has waited ${ms} ms for ${what}\nif that is only slow, raise the option \`ioTimeout\``;

export const stillWaiting = (statement: string) =>
  `\`${statement}\` still waits when the schedule ends, and would take the next one's data\n` +
  "let the body open that connection, or stop its consumer before the body ends";

export const openTransaction = (name: string) =>
  `a transaction on ${name} is still open when the schedule ends; commit it or roll it back on every path`;

export const heldConnections = (count: number, name: string) =>
  `${count === 1 ? "a transaction is" : `${count} transactions are`} open on ${name}, and no statement is under way\n` +
  "if that code waits for another connection, its pool waits for itself: send the statement in the transaction";

export const serverClock = (statement: string) =>
  `the server's own clock is real, and no schedule moves it, so \`${statement}\` was not tried at a later time`;

export const unsearched = (name: string) =>
  `code from before the search sent statements to ${name} by itself, and those were not searched; start it in the body`;

export const realDate =
  "Date starts each schedule at the real time; if the body depends on that, give the option `epoch`";
