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
const documentKeys = [
  ...(["file", "source", "lineEnd", "byteOrderMark", "example"] as const),
  ...(["seed", "params", "faults", "files", "imports", "lacks", "policy", "replay"] as const),
];

export type TaskDocument = Pick<State, (typeof documentKeys)[number]>;

export function documentOf(state: TaskDocument): TaskDocument {
  return Object.fromEntries(documentKeys.map((key) => [key, state[key]])) as TaskDocument;
}

/** The name under which the document is saved. A browser saves into no subfolder. */
export function fileName({ file }: TaskDocument): string {
  return file.replace(/.*[/\\]/, "");
}

/** The text of the document's file. */
export function fileText({ source, lineEnd, byteOrderMark }: TaskDocument): string {
  return (byteOrderMark ? "\uFEFF" : "") + source.replaceAll("\n", lineEnd);
}

/** The line end that `text` has most of. */
function lineEndOf(text: string): TaskDocument["lineEnd"] {
  const ends: string[] = text.match(/\r\n?|\n/g) ?? [];
  const uses = (kind: string) => ends.filter((end) => end === kind).length;
  return (["\n", "\r\n", "\r"] as const).reduce((most, kind) => (uses(kind) > uses(most) ? kind : most));
}

/** Makes a document of untrusted or partial data. Only the source is required. */
export function toDocument(data: { [Key in keyof TaskDocument]?: unknown }): TaskDocument {
  if (typeof data.source !== "string") throw new TypeError("the document has no source");
  const text = (value: unknown) => (typeof value === "string" ? value : "");
  const params = Object.entries(data.params ?? {}).filter(([, value]) => typeof value !== "object");
  const texts = (files: unknown): Record<string, string> =>
    Object.fromEntries(
      Object.entries(files instanceof Object ? files : {}).filter(([, content]) => typeof content === "string"),
    );
  return {
    file: text(data.file) || "main.ts",
    source: data.source.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n"),
    lineEnd: lineEndOf(text(data.lineEnd) || data.source),
    byteOrderMark: data.byteOrderMark === true || data.source.startsWith("\uFEFF"),
    seed: Number.isSafeInteger(data.seed) ? Math.abs(data.seed as number) : 1,
    params: Object.fromEntries(params) as Record<string, ParamValue>,
    faults: Array.isArray(data.faults) ? data.faults : [],
    files: texts(data.files),
    imports: texts(data.imports),
    lacks: Array.isArray(data.lacks) ? data.lacks.map(text) : [],
    policy: (data.policy === "random" ? "random" : "fifo") satisfies Policy,
    replay: text(data.replay),
    example: text(data.example),
  };
}

export const blank = toDocument({
  source: `import { assert, remote } from "hocket";

// What your code talks to. Each call takes time to arrive, and so does its reply.
let stored = 0;
const server = remote({ add: (n: number) => (stored += n) });

// Your code.
async function work() {
  console.log("now at", await server.add(1));
}

// What must hold in every order. Find bugs looks for one in which it does not.
await Promise.all([work(), work()]);
assert(stored === 2, "an addition was lost");
`,
});
