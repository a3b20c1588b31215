import { messageOf } from "../format.ts";
import { EngineSlot } from "./slot.ts";
import { Team } from "./team.ts";
import { type Bytes, encodeBody, type Transport } from "./transport.ts";

/** Where the engine's files are; index.html says. */
export interface EngineFiles {
  wasm: string;
  worker: string;
  /** Of the wasm's file, which is compressed by Brotli. */
  size: number;
}

/** Runs internal/playground/api in Web Workers. */
export class WasmTransport implements Transport {
  private team: Promise<Team> | undefined;
  /** Whether the wasm is here. */
  loaded = false;

  constructor(
    private readonly files: EngineFiles,
    private readonly onProgress: (share: number) => void,
  ) {}

  async *post(route: string, body: object, signal: AbortSignal): AsyncGenerator<Bytes> {
    yield* (await this.load()).post({ route, body: encodeBody(body) }, signal);
  }

  /** Downloads and compiles the wasm, and starts an engine, once; after a failure, again. */
  load(): Promise<Team> {
    this.team ??= this.download()
      .then((module) => {
        this.loaded = true;
        const newSlot = () => new EngineSlot(this.files.worker, module);
        const lead = newSlot();
        lead.warm();
        return new Team(lead, newSlot);
      })
      .catch((error) => {
        this.team = undefined;
        throw new Error(`The engine could not be loaded (${messageOf(error)}). Check the connection and press Run.`);
      })
      .finally(() => this.onProgress(1));
    return this.team;
  }

  private async download(): Promise<WebAssembly.Module> {
    this.onProgress(0);
    const [response, decoder] = await Promise.all([fetch(this.files.wasm, { priority: "low" }), brotliDecoder()]);
    if (!response.ok || !response.body) throw new Error(`status ${response.status}`);
    let received = 0;
    const meter = new TransformStream<Bytes, Bytes>({
      transform: (bytes, stream) => {
        received += bytes.length;
        this.onProgress(Math.min(0.99, received / this.files.size));
        stream.enqueue(bytes);
      },
    });
    const wasm = response.body.pipeThrough(meter).pipeThrough(decoder);
    return WebAssembly.compileStreaming(new Response(wasm, { headers: { "Content-Type": "application/wasm" } }));
  }
}

/** The browser's own, if it has one. */
async function brotliDecoder(): Promise<ReadableWritablePair<Bytes, Bytes>> {
  try {
    return new DecompressionStream("brotli" as CompressionFormat) as ReadableWritablePair<Bytes, Bytes>;
  } catch {
    return (await import("./brotli.ts")).brotliDecoder();
  }
}
