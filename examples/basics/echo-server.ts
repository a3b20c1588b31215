// An echo server
//
// One thread serves every client, with a task for each connection. A task that
// waits for data costs nothing, so the slow client holds nobody up. With
// `hocket run --real`, the same file uses real sockets.
import { connect, listen, param, type Socket, sleep, spawn, task } from "hocket";

function* echo(socket: Socket) {
  for (;;) {
    const text = yield* socket.read();
    if (text === undefined) break;
    yield* socket.write(text);
  }
  yield* socket.close();
}

function* client(port: number, name: string, pause: number) {
  const socket = yield* connect(port);
  for (const word of ["hello", "goodbye"]) {
    yield* sleep(pause);
    yield* socket.write(`${word} from ${name}`);
    console.log(yield* socket.read());
  }
  yield* socket.close();
}

task(function* main() {
  const listener = yield* listen(param("port", 0, { min: 0, max: 65535 }));
  function* server() {
    for (let n = 1; ; n++) {
      const socket = yield* listener.accept();
      yield* spawn(echo(socket), { name: `echo ${n}` });
    }
  }
  yield* spawn(server, { name: "server", daemon: true });
  yield* spawn(client(listener.port, "slow", 250), { name: "slow" });
  yield* spawn(client(listener.port, "quick", 50), { name: "quick" });
});
