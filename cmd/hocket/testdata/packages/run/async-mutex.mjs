import { E_CANCELED, E_TIMEOUT, Mutex, Semaphore, tryAcquire, withTimeout } from "async-mutex";

const mutex = new Mutex(), release = await mutex.acquire();
await withTimeout(mutex, 5).acquire().catch((error) => console.log(error === E_TIMEOUT));
await tryAcquire(mutex).acquire().catch((error) => console.log(error.message));
const waiting = mutex.runExclusive(() => console.log("never")).catch((error) => console.log(error === E_CANCELED));
mutex.cancel(), release(), await waiting;

const seats = new Semaphore(3);
await Promise.all([2, 2, 1].map((weight, i) => seats.runExclusive(async (free) => console.log(i, free), weight)));
