import { Subject, catchError, concatMap, debounceTime, defer, firstValueFrom, from, interval, lastValueFrom, map, NEVER, of, retry, switchMap, take, timeout, toArray } from "rxjs";

const all = (source) => lastValueFrom(source.pipe(toArray()));
console.log(await all(interval(2).pipe(take(3), concatMap(async (n) => n * 2))));
console.log(await all(from((async function* () { yield "a"; yield "b"; })())));
const typed = new Subject(), found = firstValueFrom(typed.pipe(debounceTime(5), switchMap(async (text) => `found ${text}`)));
for (const text of ["h", "ho", "hoc"]) typed.next(text);
console.log(await found);
let tries = 0;
console.log(await all(defer(async () => { if (++tries < 3) throw new Error("again"); }).pipe(retry({ delay: 2 }), map(() => tries))));
console.log(await all(NEVER.pipe(timeout(3), catchError((error) => of(error.name)))));
