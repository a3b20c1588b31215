// Download and shrink
//
// Each job downloads a picture from a slow server, then makes a thumbnail. The
// jobs mostly wait, so twenty workers are nearly twenty times as fast as one,
// even on two cores. With `hocket run --real`, curl fetches the pictures from
// the server below, and awk shrinks them.
import { exec, type Listener, listen, now, param, pool, type Socket, sleep, spawn, task } from "hocket";

const workers = param("workers", 20, { min: 1, max: 40 });
const pictures = param("pictures", 20, { min: 1, max: 200 });
const downloadMs = param("downloadMs", 1000, { min: 0, max: 5000 });

/** A square of grey stripes in the plain PGM format, a row a line. */
function picture(side: number) {
  const row = Array.from({ length: side }, (_, x) => (x * 16) % 256).join(" ");
  return `P2 ${side} ${side} 255\n${`${row}\n`.repeat(side)}`;
}

// Keeps every fourth pixel of every fourth row.
const shrink = `
  NR == 1 { print $1, $2 / 4, $3 / 4, $4 }
  NR % 4 == 2 { for (x = 1; x <= NF; x += 4) printf "%s ", $x; print "" }`;

function* answer(socket: Socket) {
  yield* socket.read();
  yield* sleep(downloadMs);
  yield* socket.write(`HTTP/1.0 200 OK\r\n\r\n${picture(64)}`);
  yield* socket.close();
}

function* serve(listener: Listener) {
  for (;;) yield* spawn(answer(yield* listener.accept()));
}

function* thumbnail(url: string) {
  const download = yield* exec(["curl", "--fail", "--silent", "--show-error", "--noproxy", "*", url], {
    simulate: { ms: downloadMs, stdout: picture(64) },
  });
  const small = yield* exec(["awk", shrink], {
    stdin: download.stdout,
    simulate: { ms: 5, stdout: picture(16) },
  });
  return small.stdout;
}

task(function* main() {
  const listener = yield* listen(0);
  yield* spawn(serve(listener), { daemon: true });
  const urls = Array.from({ length: pictures }, (_, i) => `http://127.0.0.1:${listener.port}/${i}.pgm`);
  const thumbnails = yield* pool({ workers }).map(urls, thumbnail);
  const [, width, height] = thumbnails.join("").split(" ", 3);
  console.log(`${thumbnails.length} thumbnails of ${width} × ${height} in ${(now() / 1000).toFixed(2)} s`);
});
