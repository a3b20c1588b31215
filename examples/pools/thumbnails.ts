// 3,000 thumbnails, on 1 worker and on 20
//
// Each picture is downloaded, which is waiting, and then shrunk, which is work. Twenty
// workers overlap their downloads and finish nearly twenty times sooner. More help up to
// about ninety. By then the four cores are full: they shrink only 200 pictures a second.
import { config, now, param, pool, random, sleep, task, work } from "hocket";

// hocket sweep thumbnails.ts --param workers=1..256:x2 \
//   --target 'throughput>100'
const workers = param("workers", 20, { min: 1, max: 256 });
config({ cores: 4 });

const pictures = Array.from({ length: 3000 }, (_, i) => `${i}.jpg`);

function* thumbnail(picture: string) {
  yield* sleep(200 + random.exp(200)); // download
  yield* work(20); // shrink
  return `small-${picture}`;
}

function* shrinkAll(name: string, size: number) {
  const start = now();
  const shrinkers = pool({ workers: size, name });
  const made = yield* shrinkers.map(pictures, thumbnail);
  const seconds = (now() - start) / 1000;
  console.log(`${made.length} on ${size}: ${seconds.toFixed(1)} s`);
  return seconds;
}

task(function* main() {
  const many = yield* shrinkAll("many", workers);
  const one = yield* shrinkAll("one", 1);
  console.log(`${(one / many).toFixed(1)} times as fast`);
});
