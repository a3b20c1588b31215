import { compressor, decompress } from "host";
import { Blob, contentOf } from "./blob";
import { TransformStream } from "./streams";
import { type Bytes, bytesOf } from "./text";

function checked(format: unknown): string {
  if (["gzip", "deflate", "deflate-raw"].includes(`${format}`)) return `${format}`;
  throw new TypeError(`The format must be gzip, deflate or deflate-raw, not ${format}`);
}

/** Takes text too, as Node does. */
function dataOf(chunk: unknown): Bytes | string {
  const data = typeof chunk === "string" ? chunk : bytesOf(chunk);
  if (data === undefined) throw new TypeError("A chunk must be an ArrayBuffer or a view of one");
  return data;
}

function give(output: ArrayBuffer, controller: { enqueue(chunk: unknown): void }): void {
  if (output.byteLength > 0) controller.enqueue(new Uint8Array(output));
}

export class CompressionStream extends TransformStream {
  constructor(format: unknown) {
    const compress = compressor(checked(format));
    super({
      transform: (chunk, controller) => give(compress(dataOf(chunk)), controller),
      flush: (controller) => give(compress(), controller),
    });
  }
}

/** Gives its output once the input has ended, since Go's readers cannot stop half way for more. */
export class DecompressionStream extends TransformStream {
  constructor(format: unknown) {
    const name = checked(format);
    const parts: (Bytes | string)[] = [];
    super({
      transform: (chunk) => void parts.push(dataOf(chunk).slice()),
      flush(controller) {
        try {
          give(decompress(name, contentOf(new Blob(parts))), controller);
        } catch (error) {
          throw new TypeError(`The data cannot be decompressed as ${name}: ${(error as Error).message}`);
        }
      },
    });
  }
}
