import { writeSync } from "node:fs";

const [ok, badDescriptor] = [0, 8];

/** Gives the exports of the engine. Of WASI it needs only a clock, in nanoseconds, and standard error for a panic. */
export function instantiate(wasm: BufferSource, clock: () => bigint, onCrash?: () => void): WebAssembly.Exports {
  const module = new WebAssembly.Module(wasm);
  const view = () => new DataView((go.memory as WebAssembly.Memory).buffer);
  const system: Record<string, (...args: never[]) => number> = {
    clock_time_get(_clock: number, _precision: bigint, result: number) {
      view().setBigUint64(result >>> 0, clock(), true);
      return ok;
    },
    fd_write(_descriptor: number, vectors: number, _count: number, written: number) {
      const text = new Uint8Array(view().buffer, view().getUint32(vectors, true), view().getUint32(vectors + 4, true));
      view().setUint32(written, writeSync(2, text), true);
      return ok;
    },
    proc_exit() {
      onCrash?.();
      throw new Error("Hocket's engine has crashed; please report this, with what it wrote to standard error");
    },
  };
  for (const { name } of WebAssembly.Module.imports(module)) {
    system[name] ??= () => (name.startsWith("fd_") ? badDescriptor : ok);
  }
  const go: WebAssembly.Exports = new WebAssembly.Instance(module, { wasi_snapshot_preview1: system }).exports;
  return go;
}
