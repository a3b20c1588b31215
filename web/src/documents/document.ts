import type { ParamValue, Policy } from "../api.ts";
import type { State } from "../store.ts";

/** An entry of the gallery, from the Go package `examples`. */
export interface Example {
  name: string;
  file: string;
  group: string;
  title: string;
  about: string;
  source: string;
}

/** What a draft or a share link keeps. Both are stored formats: only ever add optional fields. */
export type TaskDocument = Pick<
  State,
  "file" | "source" | "seed" | "params" | "faults" | "policy" | "replay" | "example"
>;

export function documentOf({
  file,
  source,
  seed,
  params,
  faults,
  policy,
  replay,
  example,
}: TaskDocument): TaskDocument {
  return { file, source, seed, params, faults, policy, replay, example };
}

/** Makes a document of untrusted or partial data. Only the source is required. */
export function toDocument(data: { [Key in keyof TaskDocument]?: unknown }): TaskDocument {
  if (typeof data.source !== "string") throw new TypeError("the document has no source");
  const text = (value: unknown) => (typeof value === "string" ? value : "");
  const params = Object.entries(data.params ?? {}).filter(([, value]) => typeof value !== "object");
  return {
    file: text(data.file) || "main.ts",
    source: data.source.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n"),
    seed: Number.isSafeInteger(data.seed) ? Math.abs(data.seed as number) : 1,
    params: Object.fromEntries(params) as Record<string, ParamValue>,
    faults: Array.isArray(data.faults) ? data.faults : [],
    policy: (data.policy === "random" ? "random" : "fifo") satisfies Policy,
    replay: text(data.replay),
    example: text(data.example),
  };
}

export const blank = toDocument({
  source: `import { sleep, task } from "hocket";

task(function* first() {
  console.log("hello");
  yield* sleep(10);
  console.log("again");
});

task(function* second() {
  console.log("world");
});
`,
});
