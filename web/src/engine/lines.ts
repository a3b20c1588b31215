import type { Bytes } from "./transport.ts";

const workSliceMs = 25;

/** Splits a stream into batches of non-empty lines, and lets the page breathe between them. */
export async function* lineBatches(chunks: AsyncIterable<Bytes>): AsyncGenerator<string[]> {
  const decoder = new TextDecoder();
  let partial = "";
  let rested = performance.now();
  for await (const chunk of chunks) {
    const lines = decoder.decode(chunk, { stream: true }).split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? "";
    yield lines.filter((line) => line.trim());
    if (performance.now() - rested > workSliceMs) {
      await new Promise((resume) => setTimeout(resume));
      rested = performance.now();
    }
  }
  if (partial.trim()) yield [partial];
}

/** Reads JSON Lines: `for await (const line of jsonLines<Line>(transport.post(…)))`. */
export async function* jsonLines<Line>(chunks: AsyncIterable<Bytes>): AsyncGenerator<Line> {
  for await (const batch of lineBatches(chunks)) {
    for (const line of batch) yield JSON.parse(line);
  }
}

/** Iterates over a stream, which Safari cannot do by itself. */
export async function* chunksOf(stream: ReadableStream<Bytes> | null): AsyncGenerator<Bytes> {
  if (!stream) return;
  const reader = stream.getReader();
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  } finally {
    reader.cancel().catch(() => {});
  }
}
