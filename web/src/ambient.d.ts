declare module "*.css";

/** What the bundler collects from the rest of the project. */
declare module "#collected" {
  export const examples: import("./documents/document.ts").Example[];
  /** The gallery's races on real databases, without their sources. */
  export const recordedRaces: import("./documents/document.ts").Example[];
  export const panels: import("./panel.ts").Panel[];
}

/** The text of the `hocket` module's type declarations. */
declare module "#declarations" {
  const text: string;
  export default text;
}

/** The traces of those races, under NAME and NAME-fixed. */
declare module "#recordings" {
  const traces: Record<string, string>;
  export default traces;
}

/** CodeMirror, or a text area in a build without npm packages. */
declare module "#editor" {
  export const createEditor: import("./editor/editor.ts").CreateEditor;
}

/** Its address, relative to the script. */
declare module "*.svg" {
  const address: string;
  export default address;
}

/** Its address, relative to the script. */
declare module "brotli-dec-wasm/web/bg.wasm" {
  const address: string;
  export default address;
}
