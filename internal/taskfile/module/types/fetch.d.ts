declare module "hocket" {
  /**
   * Makes `fetch` a remote call of `handler`. It honours `signal`, and a call that fails rejects with a
   * `TypeError`. Under `--real` and `serve` it changes nothing, and `fetch` is real.
   */
  export function mockFetch(
    handler: (request: globalThis.Request) => globalThis.Response | Promise<globalThis.Response>,
    options?: RemoteOptions,
  ): void;
}
