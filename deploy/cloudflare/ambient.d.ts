declare module "*.wasm" {
  const compiled: WebAssembly.Module;
  export default compiled;
}

declare module "*/wasm_exec.js";

/** From wasm_exec.js. */
declare class Go {
  importObject: { gojs: Record<string, (stackPointer: number) => void> };
  mem: DataView;
  run(instance: WebAssembly.Instance, context: { binding: object }): Promise<void>;
}
