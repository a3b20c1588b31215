// The Web Worker: one instance of the Go program, which serves internal/playground/api through syumai/workers.

import { chunksOf } from "./lines.ts";
import type { EngineRequest, FromWorker, ToWorker } from "./messages.ts";
import { jsonPost } from "./transport.ts";

interface Binding {
  handleRequest(request: Request): Promise<Response>;
}

/** From wasm_exec.js, which the bundler puts in front of this file. */
declare class Go {
  importObject: { gojs: Record<string, (stackPointer: number) => void> };
  run(instance: WebAssembly.Instance, given: typeof context): Promise<void>;
}

const memoryLimit = 1.5 * 2 ** 30;
const outOfMemory =
  "The program used more than 1.5 GB of memory and was stopped. Look for data that grows without end.";
const crashed =
  "The engine crashed, most likely on very deep recursion or deeply nested data. Change the program and press Run.";

/** What the Go side sees of this worker, and adds to. */
const context: { binding: Partial<Binding>; team?: EngineRequest["team"] } = { binding: {} };
let memory: WebAssembly.Memory | undefined;
let server: Promise<Binding> | undefined;

function send(message: FromWorker): void {
  postMessage(message);
}

function memoryInUse(): number {
  return memory?.buffer.byteLength ?? 0;
}

/** The page ends the worker on this message. Closing it here would turn Go's last gasps into uncaught errors. */
function die(): void {
  send({ type: "died", reason: memoryInUse() > memoryLimit ? outOfMemory : crashed });
}

async function start(module: WebAssembly.Module): Promise<Binding> {
  const go = new Go();
  const { gojs } = go.importObject;
  // Go calls this whenever its memory has grown, also deep inside a built-in that nothing else can stop.
  const afterGrowth = gojs["runtime.resetMemoryDataView"];
  gojs["runtime.resetMemoryDataView"] = (stackPointer) => {
    afterGrowth?.(stackPointer);
    if (memoryInUse() > memoryLimit) throw new RangeError(outOfMemory);
  };
  let ready = () => {};
  const serving = new Promise<void>((resolve) => {
    ready = resolve;
  });
  const instance = await WebAssembly.instantiate(module, { ...go.importObject, workers: { ready } });
  memory = instance.exports.mem as WebAssembly.Memory;
  go.run(instance, context).then(die, die);
  await serving;
  return context.binding as Binding;
}

async function serve({ route, body, team }: EngineRequest): Promise<void> {
  const binding = (await server) as Binding;
  // A first sign of life: from here on, the watchdog is strict.
  send({ type: "chunk", bytes: new Uint8Array() });
  context.team = team;
  const request = new Request(`${origin}/api/${route}`, jsonPost);
  // Go reads `request.body`, which Firefox does not have.
  Object.defineProperty(request, "body", { value: new Blob([body]).stream() });
  const response = await binding.handleRequest(request);
  if (!response.ok) return send({ type: "done", refusal: (await response.text()).trim(), memory: memoryInUse() });
  for await (const bytes of chunksOf(response.body)) send({ type: "chunk", bytes });
  send({ type: "done", memory: memoryInUse() });
}

addEventListener("message", ({ data }: MessageEvent<ToWorker>) => {
  if ("module" in data) server = start(data.module);
  else serve(data).catch(die);
});
addEventListener("error", (event) => {
  event.preventDefault();
  die();
});
addEventListener("unhandledrejection", die);
