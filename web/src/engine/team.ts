// A search or a sweep uses every core: one engine leads and makes the report, and another on each core helps.
// They talk to each other directly, as internal/engine/team describes.

import type { EngineRequest } from "./messages.ts";
import type { EngineSlot } from "./slot.ts";
import type { Bytes } from "./transport.ts";

/** Each helper takes about 100 MB, and the search plans too few runs ahead to keep more of them busy. */
const mostHelpers = 8;
const helperLifeMs = 60_000;
/** How long each route works alone. Most searches are over sooner than a helper could start. */
const aloneMs: Record<string, number> = { explore: 200, sweep: 0 };

export class Team {
  private readonly helpers: EngineSlot[];
  private retirement = 0;

  constructor(
    private readonly lead: EngineSlot,
    newSlot: () => EngineSlot,
  ) {
    const cores = Math.min(navigator.hardwareConcurrency, mostHelpers);
    this.helpers = Array.from({ length: cores > 1 ? cores : 0 }, newSlot);
  }

  /** Gives the lead's answer. If a helper's engine dies, so does the request, as it would on one core. */
  async *post(request: EngineRequest, signal: AbortSignal): AsyncGenerator<Bytes> {
    const delay = aloneMs[request.route];
    if (delay === undefined || this.helpers.length === 0) return yield* this.lead.post(request, signal);
    const over = new AbortController();
    const either = AbortSignal.any([signal, over.signal]);
    const lines = this.helpers.map((slot) => ({ slot, channel: new MessageChannel() }));
    const help = async (slot: EngineSlot, port: MessagePort) => {
      // A helper's answer is only signs of life, for its watchdog.
      for await (const _ of slot.post({ ...request, team: { helping: true, ports: [port] } }, either));
    };
    const start = setTimeout(() => {
      for (const { slot, channel } of lines) help(slot, channel.port2).catch((error) => over.abort(error));
    }, delay);
    try {
      const ports = lines.map(({ channel }) => channel.port1);
      yield* this.lead.post({ ...request, team: { helping: false, ports } }, either);
    } finally {
      clearTimeout(start);
      over.abort();
      clearTimeout(this.retirement);
      this.retirement = setTimeout(() => this.retire(), helperLifeMs);
    }
  }

  private retire(): void {
    for (const helper of this.helpers) helper.release();
  }
}
