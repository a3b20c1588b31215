/** The engine's limit, for all files together. */
const largestLog = 256 * 2 ** 20;
const tooLarge = "The page reads up to 256 MiB of logs. For more, use `hocket size`.";

/** How a packed file begins. The second form of zstd starts with a frame to skip. */
const packings = {
  gzip: ["1f8b"],
  zstd: ["28b52ffd", "502a4d18"],
  xz: ["fd377a585a00"],
  bzip2: ["425a683931415926"],
  "zip or Excel": ["504b0304"],
};

async function packingOf(file: File): Promise<string | undefined> {
  const bytes = new Uint8Array(await file.slice(0, 8).arrayBuffer());
  const start = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  return Object.entries(packings).find(([, magics]) => magics.some((magic) => start.startsWith(magic)))?.[0];
}

/** Undoes gzip, and converts from `encoding`, unless that is empty. */
export async function unpackAll(dropped: File[], encoding: string): Promise<File[]> {
  let total = 0;
  const files: File[] = [];
  for (const file of dropped) {
    const packing = await packingOf(file);
    if (packing && packing !== "gzip") {
      const cure = packing === "zstd" ? "Unpack it with `zstd -d`, or use `hocket size`" : "Unpack it to text first";
      throw new Error(`${file.name} is a ${packing} file, which the page cannot read. ${cure}.`);
    }
    const text = packing || encoding ? await convert(file, Boolean(packing), encoding, largestLog - total) : file;
    total += text.size;
    if (total > largestLog) throw new Error(tooLarge);
    files.push(text);
  }
  return files;
}

/** It stops once it has more than `room` bytes. */
async function convert(file: File, gzipped: boolean, encoding: string, room: number): Promise<File> {
  let size = 0;
  const meter = new TransformStream<Uint8Array, Uint8Array>({
    transform(bytes, stream) {
      size += bytes.length;
      stream.enqueue(bytes);
      if (size > room) stream.terminate();
    },
  });
  let stream = file.stream();
  if (gzipped) stream = stream.pipeThrough(new DecompressionStream("gzip"));
  if (encoding) stream = stream.pipeThrough(new TextDecoderStream(encoding)).pipeThrough(new TextEncoderStream());
  const blob = await new Response(stream.pipeThrough(meter)).blob().catch(() => {
    throw new Error(`${file.name} is cut short, damaged or made of several parts. Unpack it first.`);
  });
  return new File([blob], file.name);
}
