// Share links. The fragment is "v1." and then JSON, compressed by zlib, in URL-safe base64.

import { chunksOf } from "../engine/lines.ts";
import { count } from "../format.ts";
import { documentOf, type TaskDocument, toDocument } from "./document.ts";

export interface Shared {
  document: TaskDocument;
  /** The debugger's position, if a step is selected. */
  cursor?: number;
}

const version = 1;
const longestFragment = 100_000;
const largestContent = 2 * 2 ** 20;

class LinkError extends Error {}

export function isLink(fragment: string): boolean {
  return /^v\d+\./.test(fragment);
}

/** The fragment of a link. Input files that do not fit are left out, and named in `lacks` for both sides. */
export async function encodeLink({ document, cursor }: Shared): Promise<{ fragment: string; lacks: string[] }> {
  const whole = await pack({ document, cursor });
  if (whole) return { fragment: whole, lacks: document.lacks };
  // The schedule and the position are those of a run on the files.
  const lacks = [...document.lacks, ...Object.keys(document.files)];
  const fragment = await pack({ document: { ...document, files: {}, lacks, replay: "" } });
  if (!fragment) throw new LinkError(tooLarge(document));
  return { fragment, lacks };
}

/** Names the largest imports, a package counting as one. */
function tooLarge({ source, imports }: TaskDocument): string {
  const parts = Map.groupBy(
    Object.entries(imports),
    ([path]) => /node_modules\/((@[^/]+\/)?[^/]+)/.exec(path)?.[1] ?? path,
  );
  const largest = [...parts]
    .map(([name, files]) => ({ name, size: files.reduce((sum, [, text]) => sum + text.length, 0) }))
    .filter(({ name, size }) => size > source.length && !name.startsWith("//"))
    .sort((a, b) => b.size - a.size)
    .slice(0, 3)
    .map(({ name, size }) => `${name} (${count(Math.ceil(size / 1000))} KB)`);
  if (largest.length === 0) return "This program is too large for a link. Save the task file and send that.";
  return `What this program imports is too large for a link: ${largest.join(", ")}. Send its folder instead.`;
}

/** Gives nothing if the link would be too large. */
async function pack({ document, cursor }: Shared): Promise<string | undefined> {
  const content = new Blob([JSON.stringify({ ...documentOf(document), cursor })]);
  if (content.size > largestContent) return undefined;
  const packed = await new Response(content.stream().pipeThrough(new CompressionStream("deflate"))).arrayBuffer();
  const base64 = btoa(Array.from(new Uint8Array(packed), (byte) => String.fromCharCode(byte)).join(""));
  const fragment = `v${version}.${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
  return fragment.length > longestFragment ? undefined : fragment;
}

/** Throws an Error fit to show. */
export async function decodeLink(fragment: string): Promise<Shared> {
  const dot = fragment.indexOf(".");
  if (Number(fragment.slice(1, dot)) > version) {
    throw new LinkError("This link was made by a newer Hocket than this page. Reload the page, or upgrade Hocket.");
  }
  if (fragment.length > longestFragment) {
    throw new LinkError(`This link is too large: over ${count(longestFragment)} characters. Ask for the task file.`);
  }
  try {
    const data = JSON.parse(await unpack(fragment.slice(dot + 1)));
    const cursor = Number.isInteger(data.cursor) && data.cursor >= 0 ? data.cursor : undefined;
    return { document: toDocument(data), cursor };
  } catch (error) {
    if (error instanceof LinkError) throw error;
    throw new LinkError("This link is damaged, most likely cut short when it was copied. Ask for the whole link.");
  }
}

async function unpack(base64: string): Promise<string> {
  const packed = Uint8Array.from(atob(base64.replaceAll("-", "+").replaceAll("_", "/")), (c) => c.charCodeAt(0));
  const parts: BlobPart[] = [];
  let size = 0;
  for await (const part of chunksOf(new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate")))) {
    size += part.length;
    if (size > largestContent)
      throw new LinkError("This link is too large: over 2 MiB unpacked. Ask for the task file.");
    parts.push(part);
  }
  return new Blob(parts).text();
}
