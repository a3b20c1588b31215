import type { RunRequest } from "../api.ts";
import type { Example } from "../documents/document.ts";
import { chunksOf } from "./lines.ts";
import type { Bytes, Transport } from "./transport.ts";
import type { WasmTransport } from "./wasm.ts";

/**
 * Until the engine has arrived, answers the plain run of an example from a file that the same engine made when
 * the site was built. Any other request waits for the engine.
 */
export class ShippedResults implements Transport {
  constructor(
    private readonly engine: WasmTransport,
    private readonly examples: Example[],
    /** The address of the folder of results. */
    private readonly folder: string,
  ) {}

  async *post(route: string, body: object, signal: AbortSignal): AsyncGenerator<Bytes> {
    const example = route === "run" && !this.engine.loaded && this.exampleOf(body as RunRequest);
    const answer = example && (await this.fetch(example, signal).catch(() => undefined));
    yield* answer ? chunksOf(answer.stream()) : this.engine.post(route, body, signal);
  }

  private exampleOf({ file, source, seed, policy, ...rest }: RunRequest): Example | undefined {
    const isUnset = (value: unknown) => !value || (typeof value === "object" && Object.keys(value).length === 0);
    if (seed !== 1 || policy !== "fifo" || !Object.values(rest).every(isUnset)) return undefined;
    return this.examples.find((example) => example.file === file && example.source === source);
  }

  /** Gives the whole answer or throws, so that the engine can still stand in. */
  private async fetch({ name }: Example, signal: AbortSignal): Promise<Blob> {
    const { body } = await fetch(`${this.folder}${name}.bin`, { signal, priority: "high" });
    if (!body) throw new Error("no answer");
    return new Response(body.pipeThrough(new DecompressionStream("gzip"))).blob();
  }
}
