// The clocks, a slow call, an immediate before a reply, and a timer that is late.
import { config, outcome, remote } from "hocket";

config({ timers: "early" });
const ping = remote(() => {}, { within: 30 });
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const log = [Date.now(), performance.now()];
setImmediate(() => log.push("immediate"));
await ping();
log.push(performance.now());
await Promise.all([pause(2).then(() => pause(2)).then(() => log.push("twice")), pause(11).then(() => log.push("once"))]);
outcome(() => log.join());
