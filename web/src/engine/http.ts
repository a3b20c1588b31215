import { chunksOf } from "./lines.ts";
import { type Bytes, encodeBody, jsonPost, type Transport } from "./transport.ts";

/** Talks to the `hocket play` that served the page. */
export class HttpTransport implements Transport {
  async *post(route: string, body: object, signal: AbortSignal): AsyncGenerator<Bytes> {
    try {
      const response = await fetch(`api/${route}`, { ...jsonPost, body: encodeBody(body), signal });
      if (!response.ok) throw new Error((await response.text()).trim());
      yield* chunksOf(response.body);
    } catch (error) {
      if (!(error instanceof TypeError)) throw error;
      throw new Error("The connection to `hocket play` broke. If it has ended, start it again, then press Run.");
    }
  }

  /** The file named on the command line, if any. */
  async file(): Promise<{ file: string; source: string } | undefined> {
    const response = await fetch("api/file", { cache: "no-store" });
    if (!response.ok) throw new Error((await response.text()).trim());
    return response.status === 200 ? response.json() : undefined;
  }
}
