import { fillRandom } from "host";
import { DOMException } from "./errors";

export const crypto = {
  get subtle(): unknown {
    return (require("./subtle") as typeof import("./subtle")).subtle;
  },

  getRandomValues<T extends ArrayBufferView>(array: T): T {
    if (!/Int\d|Uint\d/.test(Object.prototype.toString.call(array)) || !ArrayBuffer.isView(array)) {
      throw new DOMException("The data argument must be an integer-type TypedArray", "TypeMismatchError");
    }
    if (array.byteLength > 65536) {
      throw new DOMException("The requested length exceeds 65,536 bytes", "QuotaExceededError");
    }
    fillRandom(new Uint8Array(array.buffer, array.byteOffset, array.byteLength));
    return array;
  },

  randomUUID(): string {
    const bytes = new Uint8Array(16);
    fillRandom(bytes);
    bytes[6] = 0x40 | ((bytes[6] as number) & 0x0f);
    bytes[8] = 0x80 | ((bytes[8] as number) & 0x3f);
    const hex = bytes.toHex();
    return [hex.slice(0, 8), hex.slice(8, 12), hex.slice(12, 16), hex.slice(16, 20), hex.slice(20)].join("-");
  },
};
