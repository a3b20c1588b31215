// The digests and HMAC of Web Crypto. Any other algorithm is refused by name.
import { digest, fillRandom, hmac, sameBytes } from "host";
import { DOMException } from "./errors";
import { type Bytes, bytesOf } from "./text";

type Algorithm = string | { name: string; hash?: Algorithm; length?: number };

/** The size of each hash's block in bits, which is that of a new key. */
const blockSizes: Record<string, number> = { "SHA-1": 512, "SHA-256": 512, "SHA-384": 1024, "SHA-512": 1024 };

function nameOf(algorithm: Algorithm | undefined, supported: string[]): string {
  const name = typeof algorithm === "object" ? algorithm?.name : algorithm;
  if (name === undefined) throw new TypeError(`The algorithm must have a name, such as ${supported.at(-1)}`);
  if (supported.includes(`${name}`.toUpperCase())) return `${name}`.toUpperCase();
  throw unsupported(name);
}

const unsupported = (what: string): DOMException =>
  new DOMException(`${what} is not supported here; crypto.subtle has SHA digests and HMAC`, "NotSupportedError");

const hashOf = (algorithm: Algorithm | undefined): string => nameOf(algorithm, Object.keys(blockSizes));

function dataOf(source: unknown): Bytes {
  const bytes = bytesOf(source);
  if (!bytes) throw new TypeError("The data must be an ArrayBuffer or a view of one; encode text with TextEncoder");
  return bytes;
}

const secrets = new WeakMap<object, Bytes>();

export class CryptoKey {
  declare readonly type: "secret";
  declare readonly extractable: boolean;
  declare readonly algorithm: { name: "HMAC"; hash: { name: string }; length: number };
  declare readonly usages: string[];

  constructor() {
    throw new TypeError("Illegal constructor");
  }

  get [Symbol.toStringTag](): string {
    return "CryptoKey";
  }
}

function settingsOf(algorithm: Algorithm): { hash: string; length?: number } {
  nameOf(algorithm, ["HMAC"]);
  const { hash, length } = algorithm as Exclude<Algorithm, string>;
  return { hash: hashOf(hash), length };
}

function newKey(secret: Bytes, settings: ReturnType<typeof settingsOf>, extractable: boolean, usages: string[]) {
  if (usages.length === 0 || usages.some((usage) => usage !== "sign" && usage !== "verify")) {
    throw new DOMException("The usages of an HMAC key are sign, verify or both", "SyntaxError");
  }
  const length = secret.length * 8;
  if (length === 0) throw new DOMException("Zero-length key is not supported", "DataError");
  if ((settings.length ?? length) !== length) throw new DOMException("Invalid key length", "DataError");
  const algorithm = { name: "HMAC", hash: { name: settings.hash }, length };
  const key: CryptoKey = Object.create(CryptoKey.prototype);
  Object.assign(key, { type: "secret", extractable: Boolean(extractable), algorithm, usages: [...usages] });
  secrets.set(key, secret);
  return Object.freeze(key);
}

function secretOf(key: CryptoKey, allowed: boolean): Bytes {
  const secret = secrets.get(key);
  if (!secret) throw new TypeError("The key must be a CryptoKey, as from crypto.subtle.importKey");
  if (!allowed) throw new DOMException("The key does not allow this use", "InvalidAccessError");
  return secret;
}

function signature(usage: string, algorithm: Algorithm, key: CryptoKey, data: unknown): ArrayBuffer {
  nameOf(algorithm, ["HMAC"]);
  const secret = secretOf(key, key?.usages?.includes(usage));
  return hmac(key.algorithm.hash.name, secret, dataOf(data));
}

const base64url = { alphabet: "base64url", omitPadding: true } as const;

function secretIn(format: string, data: unknown): Bytes {
  if (format === "raw") return dataOf(data).slice();
  if (format !== "jwk") throw unsupported(`The format ${format}`);
  const { kty, k } = data as { kty?: string; k?: string };
  if (kty !== "oct" || typeof k !== "string") throw new DOMException("Invalid JWK for HMAC", "DataError");
  return Uint8Array.fromBase64(k, base64url);
}

const refused = (name: string) => (): Promise<never> => Promise.reject(unsupported(name));

export const subtle = {
  async digest(algorithm: Algorithm, data: unknown): Promise<ArrayBuffer> {
    return digest(hashOf(algorithm), dataOf(data));
  },

  async importKey(format: string, data: unknown, algorithm: Algorithm, extractable: boolean, usages: string[]) {
    const settings = settingsOf(algorithm);
    return newKey(secretIn(format, data), settings, extractable, usages);
  },

  async generateKey(algorithm: Algorithm, extractable: boolean, usages: string[]): Promise<CryptoKey> {
    const settings = settingsOf(algorithm);
    const secret = new Uint8Array((settings.length ?? (blockSizes[settings.hash] as number)) / 8);
    fillRandom(secret);
    return newKey(secret, settings, extractable, usages);
  },

  async exportKey(format: string, key: CryptoKey): Promise<unknown> {
    const secret = secretOf(key, key?.extractable);
    if (format === "raw") return secret.slice().buffer;
    if (format !== "jwk") throw unsupported(`The format ${format}`);
    const alg = key.algorithm.hash.name.replace("SHA-", "HS");
    return { key_ops: [...key.usages], ext: true, kty: "oct", k: secret.toBase64(base64url), alg };
  },

  async sign(algorithm: Algorithm, key: CryptoKey, data: unknown): Promise<ArrayBuffer> {
    return signature("sign", algorithm, key, data);
  },

  async verify(algorithm: Algorithm, key: CryptoKey, given: unknown, data: unknown): Promise<boolean> {
    return sameBytes(new Uint8Array(signature("verify", algorithm, key, data)), dataOf(given));
  },

  encrypt: refused("encrypt"),
  decrypt: refused("decrypt"),
  deriveBits: refused("deriveBits"),
  deriveKey: refused("deriveKey"),
  wrapKey: refused("wrapKey"),
  unwrapKey: refused("unwrapKey"),
};
