import { chunksOf } from "./lines.ts";
import { type Bytes, encodeBody, jsonPost, type Transport } from "./transport.ts";

/** The file that `hocket play` was given. internal/playground/play documents each field. */
export interface OnDisk {
  file: string;
  path?: string;
  source?: string;
  trace?: boolean;
  imports: string;
  version: string;
}

/** Talks to the `hocket play` that served the page. */
export class HttpTransport implements Transport {
  async *post(route: string, body: object, signal: AbortSignal): AsyncGenerator<Bytes> {
    try {
      const response = await ask(route, { ...jsonPost, body: encodeBody(body), signal });
      yield* chunksOf(response.body);
    } catch (error) {
      if (!(error instanceof TypeError)) throw error;
      throw new Error("The connection to `hocket play` broke. If it has ended, start it again, then press Run.");
    }
  }

  /** What was named on the command line, if anything. */
  async onDisk(): Promise<OnDisk | undefined> {
    const response = await ask("file");
    return response.status === 200 ? response.json() : undefined;
  }

  async trace(name: string): Promise<File> {
    return new File([await (await ask("trace")).blob()], name);
  }
}

async function ask(route: string, options?: RequestInit): Promise<Response> {
  const response = await fetch(`api/${route}`, { cache: "no-store", ...options });
  if (!response.ok) throw new Error((await response.text()).trim());
  return response;
}
