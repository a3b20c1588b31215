/** Carries requests to internal/playground/api: in a Web Worker on a static site, over HTTP under `hocket play`. */
export interface Transport {
  /**
   * Posts to a route such as "run", and streams the answer. A Blob is sent as it is, anything else as
   * JSON. Throws an Error fit to show if the request is refused or the engine dies, and the signal's
   * reason once it is aborted. Requests may overlap.
   */
  post(route: string, body: object, signal: AbortSignal): AsyncIterable<Bytes>;
}

export type Bytes = Uint8Array<ArrayBuffer>;

export function encodeBody(body: object): Blob | string {
  return body instanceof Blob ? body : JSON.stringify(body);
}

export const jsonPost = { method: "POST", headers: { "Content-Type": "application/json" } };
