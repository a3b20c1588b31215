import PQueue from "p-queue";

const queue = new PQueue({ concurrency: 1, autoStart: false }), stop = new AbortController();
queue.on("idle", () => console.log("idle"));
for (const priority of [0, 2, 1]) queue.add(async () => console.log("priority", priority), { priority });
queue.add(() => new Promise(() => {}), { timeout: 5 }).catch((error) => console.log(error.name));
queue.add(() => (stop.abort(), new Promise(() => {})), { signal: stop.signal }).catch((error) => console.log(error.name));
await queue.start().onIdle();

const paced = new PQueue({ interval: 20, intervalCap: 1 }), began = Date.now();
console.log(await paced.addAll([() => 1, () => 2, () => 3]), Date.now() - began >= 35);
