// The digests and signatures of Web Crypto: HMAC, RSASSA-PKCS1-v1_5 and ECDSA. Anything else is refused by name.
import { digest, fillRandom, generateKey, hmac, importKey, type Key, sameBytes } from "host";
import { DOMException } from "./errors";
import { type Bytes, bytesOf } from "./text";

type Algorithm = string | Settings;

interface Settings {
  name: string;
  hash?: Algorithm;
  length?: number;
  namedCurve?: string;
  modulusLength?: number;
  publicExponent?: Uint8Array;
}

/** An algorithm as a key has it. */
type KeyAlgorithm = Omit<Settings, "hash"> & { hash?: { name: string } };
type Jwk = Partial<Record<"kty" | "k" | "n" | "e" | "d" | "crv" | "alg" | "use", string>> & {
  key_ops?: string[];
  ext?: boolean;
};

const rsa = "RSASSA-PKCS1-v1_5";
/** The size of each hash's block in bits, which is that of a new HMAC key. */
const blockSizes: Record<string, number> = { "SHA-1": 512, "SHA-256": 512, "SHA-384": 1024, "SHA-512": 1024 };
const jwkTypes: Record<string, string> = { HMAC: "oct", [rsa]: "RSA", ECDSA: "EC" };
const curveAlgs: Record<string, string> = { "P-256": "ES256", "P-384": "ES384", "P-521": "ES512" };
const allowedUsages = { secret: ["sign", "verify"], private: ["sign"], public: ["verify"] };
const base64url = { alphabet: "base64url", omitPadding: true } as const;

const unsupported = (what: unknown): DOMException =>
  new DOMException(
    `${what} is not supported here; crypto.subtle has SHA digests, HMAC, ${rsa} and ECDSA`,
    "NotSupportedError",
  );
const invalidData = (message: string): DOMException => new DOMException(message, "DataError");

function nameOf(algorithm: Algorithm | undefined, table: object): string {
  const name = typeof algorithm === "object" ? algorithm?.name : algorithm;
  const supported = Object.keys(table);
  if (name === undefined) throw new TypeError(`The algorithm must have a name, such as ${supported.at(-1)}`);
  const found = supported.find((known) => known.toUpperCase() === `${name}`.toUpperCase());
  if (!found) throw unsupported(name);
  return found;
}

function algorithmOf(given: Algorithm): KeyAlgorithm {
  const name = nameOf(given, jwkTypes);
  const { hash, namedCurve } = given as Settings;
  return name === "ECDSA"
    ? { name, namedCurve: nameOf(namedCurve, curveAlgs) }
    : { name, hash: { name: nameOf(hash, blockSizes) } };
}

/** What a JWK calls the algorithm, such as RS256. */
const jwkAlgOf = ({ name, hash, namedCurve }: KeyAlgorithm): string | undefined =>
  hash ? hash.name.replace("SHA-", name === rsa ? "RS" : "HS") : curveAlgs[`${namedCurve}`];

function dataOf(source: unknown): Bytes {
  const bytes = bytesOf(source);
  if (!bytes) throw new TypeError("The data must be an ArrayBuffer or a view of one; encode text with TextEncoder");
  return bytes;
}

/** What a key is and may do. The program sees only copies, so it cannot widen that. */
interface KeyState {
  material: Bytes | Key;
  type: keyof typeof allowedUsages;
  algorithm: KeyAlgorithm;
  extractable: boolean;
  usages: string[];
}

const states = new WeakMap<object, KeyState>();

export class CryptoKey {
  constructor() {
    throw new TypeError("Illegal constructor");
  }

  get [Symbol.toStringTag](): string {
    return "CryptoKey";
  }
}

function checkUsages(usages: string[], allowed: string[]): void {
  if (usages.every((usage) => allowed.includes(usage))) return;
  throw new DOMException(`This key can only be used to ${allowed.join(" and ")}`, "SyntaxError");
}

function newKey({ material, type, algorithm, extractable, usages }: KeyState): CryptoKey {
  checkUsages(usages, allowedUsages[type]);
  if (usages.length === 0 && type !== "public") throw new DOMException("The key must have a usage", "SyntaxError");
  const shown = () => ({
    type,
    extractable: Boolean(extractable),
    algorithm: { ...algorithm, ...(algorithm.hash && { hash: { ...algorithm.hash } }) },
    usages: [...new Set(usages)],
  });
  const key: CryptoKey = Object.assign(Object.create(CryptoKey.prototype), shown());
  states.set(key, { ...shown(), material });
  return Object.freeze(key);
}

function secretKey(secret: Bytes, given: Algorithm, extractable: boolean, usages: string[]): CryptoKey {
  const length = secret.length * 8;
  if (length === 0) throw invalidData("Zero-length key is not supported");
  if (((given as Settings).length ?? length) !== length) throw invalidData("Invalid key length");
  return newKey({
    material: secret,
    type: "secret",
    algorithm: { ...algorithmOf(given), length },
    extractable,
    usages,
  });
}

/** Makes one half of a pair, after checking that the material is of the algorithm. */
function pairKey(material: Key, given: Algorithm, extractable: boolean, usages: string[]): CryptoKey {
  const algorithm = algorithmOf(given);
  const { kty, crv, n, e, d }: Jwk = JSON.parse(material.jwk());
  if (kty !== jwkTypes[algorithm.name]) throw invalidData(`The key is not one of ${algorithm.name}`);
  if (crv !== algorithm.namedCurve) throw invalidData(`The key's curve is ${crv}`);
  if (n && e) {
    const modulus = Uint8Array.fromBase64(n, base64url);
    algorithm.modulusLength = modulus.length * 8 - (Math.clz32(modulus[0] as number) - 24);
    algorithm.publicExponent = Uint8Array.fromBase64(e, base64url);
  }
  return newKey({ material, type: d ? "private" : "public", algorithm, extractable, usages });
}

/** Holds an import to what the JWK says that it is for. */
function checkJwk(jwk: Jwk, algorithm: KeyAlgorithm, extractable: boolean, usages: string[]): void {
  if (typeof jwk !== "object" || jwk === null) throw new TypeError("A JWK must be an object");
  const { kty, use, key_ops: operations, alg, ext } = jwk;
  if (kty !== jwkTypes[algorithm.name]) throw invalidData(`The JWK's "kty" must be ${jwkTypes[algorithm.name]}`);
  if (use !== undefined && use !== "sig" && usages.length > 0) throw invalidData(`The JWK's "use" is not "sig"`);
  if (alg !== undefined && alg !== jwkAlgOf(algorithm))
    throw invalidData(`The JWK's "alg" is not ${jwkAlgOf(algorithm)}`);
  if (ext === false && extractable) throw invalidData(`The JWK's "ext" does not let it be extractable`);
  if (operations === undefined) return;
  if (!Array.isArray(operations)) throw new TypeError(`The JWK's "key_ops" must be an array`);
  if (new Set(operations).size < operations.length) throw invalidData(`The JWK's "key_ops" has a duplicate`);
  const extra = usages.find((usage) => !operations.includes(usage));
  if (extra) throw invalidData(`The JWK's "key_ops" does not let it ${extra}`);
}

/** Gives an error of Go's the name that Web Crypto has for it. */
function failingAs<T>(name: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if ((error as Error).name === "NotSupportedError") throw error;
    throw new DOMException(`Invalid key: ${(error as Error).message}`, name);
  }
}

/** The type of key that a format holds, other than a JWK. */
function typeIn(format: string, { name }: KeyAlgorithm): KeyState["type"] {
  if (format === "raw" && name !== rsa) return name === "HMAC" ? "secret" : "public";
  if (format === "spki" && name !== "HMAC") return "public";
  if (format === "pkcs8" && name !== "HMAC") return "private";
  throw unsupported(`The format ${format} for ${name}`);
}

function stateOf(key: CryptoKey, allows: (state: KeyState) => boolean): KeyState {
  const state = states.get(key);
  if (!state) throw new TypeError("The key must be a CryptoKey, as from crypto.subtle.importKey");
  if (!allows(state)) throw new DOMException("The key does not allow this use", "InvalidAccessError");
  return state;
}

function signer(usage: string, given: Algorithm, key: CryptoKey): { material: Bytes | Key; hash: string } {
  const name = nameOf(given, jwkTypes);
  const { material, algorithm } = stateOf(
    key,
    (state) => state.algorithm.name === name && state.usages.includes(usage),
  );
  return { material, hash: nameOf(algorithm.hash ?? (given as Settings).hash, blockSizes) };
}

const refused = (name: string) => (): Promise<never> => Promise.reject(unsupported(name));

export const subtle = {
  async digest(algorithm: Algorithm, data: unknown): Promise<ArrayBuffer> {
    return digest(nameOf(algorithm, blockSizes), dataOf(data));
  },

  async importKey(format: string, data: unknown, given: Algorithm, extractable: boolean, usages: string[]) {
    const algorithm = algorithmOf(given);
    if (format === "jwk") checkJwk(data as Jwk, algorithm, extractable, usages);
    else typeIn(format, algorithm);
    if (algorithm.name === "HMAC") {
      const decode = () => Uint8Array.fromBase64((data as Jwk).k as string, base64url);
      return secretKey(
        format === "jwk" ? failingAs("DataError", decode) : dataOf(data).slice(),
        given,
        extractable,
        usages,
      );
    }
    const encoded = format === "jwk" ? JSON.stringify(data) : dataOf(data);
    const material = failingAs("DataError", () => importKey(format, encoded, algorithm.namedCurve));
    return pairKey(material, given, extractable, usages);
  },

  async generateKey(given: Algorithm, extractable: boolean, usages: string[]): Promise<object> {
    const { name, hash, namedCurve } = algorithmOf(given);
    const { length, modulusLength, publicExponent } = given as Settings;
    if (name === "HMAC") {
      const secret = new Uint8Array((length ?? (blockSizes[`${hash?.name}`] as number)) / 8);
      fillRandom(secret);
      return secretKey(secret, given, extractable, usages);
    }
    checkUsages(usages, allowedUsages.secret);
    if (name === rsa && !/^0*10001$/.test(dataOf(publicExponent).toHex()))
      throw unsupported("An exponent other than 65537");
    const pair = failingAs("OperationError", () => generateKey(namedCurve ?? Number(modulusLength)));
    const half = importKey("spki", new Uint8Array(pair.export("spki")));
    const only = (wanted: string) => usages.filter((usage) => usage === wanted);
    return {
      publicKey: pairKey(half, given, true, only("verify")),
      privateKey: pairKey(pair, given, extractable, only("sign")),
    };
  },

  async exportKey(format: string, key: CryptoKey): Promise<unknown> {
    const fits = (state: KeyState) => format === "jwk" || typeIn(format, state.algorithm) === state.type;
    const { material, algorithm, usages } = stateOf(key, (state) => state.extractable && fits(state));
    const isSecret = material instanceof Uint8Array;
    if (format !== "jwk") return isSecret ? material.slice().buffer : material.export(format);
    const numbers: Jwk = isSecret ? { kty: "oct", k: material.toBase64(base64url) } : JSON.parse(material.jwk());
    return { key_ops: [...usages], ext: true, ...numbers, ...(algorithm.hash && { alg: jwkAlgOf(algorithm) }) };
  },

  async sign(algorithm: Algorithm, key: CryptoKey, data: unknown): Promise<ArrayBuffer> {
    const { material, hash } = signer("sign", algorithm, key);
    return material instanceof Uint8Array ? hmac(hash, material, dataOf(data)) : material.sign(hash, dataOf(data));
  },

  async verify(algorithm: Algorithm, key: CryptoKey, signature: unknown, data: unknown): Promise<boolean> {
    const { material, hash } = signer("verify", algorithm, key);
    if (!(material instanceof Uint8Array)) return material.verify(hash, dataOf(signature), dataOf(data));
    return sameBytes(new Uint8Array(hmac(hash, material, dataOf(data))), dataOf(signature));
  },

  encrypt: refused("encrypt"),
  decrypt: refused("decrypt"),
  deriveBits: refused("deriveBits"),
  deriveKey: refused("deriveKey"),
  wrapKey: refused("wrapKey"),
  unwrapKey: refused("unwrapKey"),
};
