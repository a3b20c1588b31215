import pRetry, { AbortError } from "p-retry";

const options = { retries: 3, minTimeout: 2, onFailedAttempt: ({ attemptNumber, retriesLeft }) => console.log(attemptNumber, retriesLeft) };
console.log(await pRetry(async (attempt) => { if (attempt < 3) throw new Error("busy"); return "done"; }, options));
await pRetry(() => { throw new AbortError("gone"); }, options).catch((error) => console.log(error.message));
