import start, { BrotliStreamResultCode, DecompressStream } from "brotli-dec-wasm/web";
import decoder from "brotli-dec-wasm/web/bg.wasm";
import type { Bytes } from "./transport.ts";

const pieceBytes = 1 << 20;

/** Unpacks Brotli, which not every browser's DecompressionStream does. */
export async function brotliDecoder(): Promise<TransformStream<Bytes, Bytes>> {
  const response = await fetch(new URL(decoder, import.meta.url));
  await start({ module_or_path: await response.arrayBuffer() });
  const stream = new DecompressStream();
  return new TransformStream({
    transform(input, output) {
      for (let taken = 0, more = true; more; ) {
        const result = stream.decompress(input.subarray(taken), pieceBytes);
        output.enqueue(result.buf as Bytes);
        taken += result.input_offset;
        more = result.code === BrotliStreamResultCode.NeedsMoreOutput;
        result.free();
      }
    },
    flush: () => stream.free(),
  });
}
