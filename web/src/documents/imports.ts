import type { App } from "../app.ts";
import { jsonLines } from "../engine/lines.ts";
import { programOf } from "../inputs.ts";

/** The files that the program imports: those that came with it, or under `hocket play` those on disk. */
export async function importsOf({ store, transport }: App): Promise<Record<string, string>> {
  const { state } = store;
  if (!state.onDisk || Object.keys(state.imports).length > 0) return state.imports;
  const answer = transport.post("imports", programOf(state), new AbortController().signal);
  let imports = {};
  for await (const line of jsonLines<{ imports?: Record<string, string> }>(answer)) imports = line.imports ?? imports;
  return imports;
}
