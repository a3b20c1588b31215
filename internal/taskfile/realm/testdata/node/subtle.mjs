const { subtle } = crypto;
const data = new TextEncoder().encode("what do ya want for nothing?");
const hex = (buffer) => [...new Uint8Array(buffer)].map((byte) => byte.toString(16).padStart(2, "0")).join("");
const bytes = (text) => Uint8Array.from(text.match(/../g), (pair) => Number.parseInt(pair, 16));
const sorted = (jwk) => JSON.stringify(jwk, Object.keys(jwk).sort());
const outcome = (work) => work.then(() => "allowed", (error) => error.name.replace("Exception", "Error")); // Node 20 misnames one

// Node made these for this test.
const rsaKey = "30820276020100300d06092a864886f70d0101010500048202603082025c02010002818100f72840491c2e6a2802425bf2afa0cc4a99e4747796c188361fff945e71bcd15663724d7328ae18c88d112742925ca60cb16ea85efb44b043ef37bcef380155399deb34e5742e32049cf0464299aba4ddfbfa0bd0694c0b26d7afa216f0101527aab0e6041ea50c9b4f8f0759095bd724985092ff3cddb400ee56cb8ee08af84f02030100010281800af68b1b73178ff7e459c330599ffd4fd5d1af64da980d0db18fa9aa22cb6851b7a98b4bef6301906bc975ff5af4a71ceb05e88c06033efa5473197b56f5a02d0ec67859cdfd7b30fd47ef593a2fe61ae1c34d2fe1e11c69462f4b936175230c54d727b89661c9964d9df8c63436a753008c3799b3909be27f6ea8a3aab9b739024100fc036ee24e26028d22d8254b48ab354758538e48e2d0d373b64004e147186e1ceb93c4b5cd06a2dfea0f02fdb54f8361e1a58daf9f4babc902e2502a6621e5f3024100fb1126f21f50619f10563efb3b6a4322c274d3ba27e6e4b5cededbf07079262a04d12b8b3fe293a464dc023a4e3f9ee8ae1b49d4d7397d28377099d56e666f35024018f5d216b1fccbc5e4cc99ad022e8ae15d1b317d8091844ff29e169da5680307f441377b762a1119b259f846de9d587aea5976560da5f606bbb564913e7a5f0702405b79865d1537ae39cc3400427d055c6c9fb8fd23884241f653e732ef49ab7a5238eb151869305e66b930c7c702977f887b5709f1787143be91647f481a2f4c39024100ae72f303029da0660927f3bbbdd3e0fe79dcd1b1cea494bc72c9b258b7c2e94e239cc5366097c4bbcb0d4ee03e51e55138ccd21567222c0ec5781fa2bf72d994";
const ecKey = "308187020100301306072a8648ce3d020106082a8648ce3d030107046d306b020101042092f79d2291ccff44d3ced27552d785cac0b4b8e537dbc0b4f339b2c008feb814a1440342000455244c61752128363b920bc5d3753ce7bb8753125feca3d667db91f9942eb93e9ffee79a783fed3b3f655e119a78c06b3aa308aa1e54df22f80fe6db1cacaa02";
const ecSignature = "424b9d9ac493356a4db105bbcdcf3795a20860124fdb596a90fdbe4746e3f2b834aa0a8c3d57f098dd301ee72498deee17de5cce179f5bf540bec6ce4b6887ed";
const gzipped = "1f8b08000000000000032b2e2c4d4dad4a4d0100de26140008000000";

const rs256 = { name: "RSASSA-PKCS1-v1_5", hash: "SHA-256" };
const es256 = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
for (const [algorithm, pkcs8] of [[rs256, rsaKey], [es256, ecKey]]) {
  const secret = await subtle.importKey("pkcs8", bytes(pkcs8), algorithm, true, ["sign"]);
  const jwk = await subtle.exportKey("jwk", secret);
  const { d, p, q, dp, dq, qi, key_ops, ...open } = jwk;
  const half = await subtle.importKey("jwk", open, algorithm, true, ["verify"]);
  const spki = await subtle.exportKey("spki", half);
  const again = await subtle.importKey("spki", spki, algorithm, false, ["verify"]);
  const signature = await subtle.sign(algorithm, await subtle.importKey("jwk", jwk, algorithm, false, ["sign"]), data);
  console.log(sorted(jwk), hex(spki), secret.type, half.type, half.algorithm.modulusLength, half.algorithm.namedCurve);
  console.log(algorithm === rs256 ? hex(signature) : await subtle.verify(algorithm, again, bytes(ecSignature), data));
  for (const [given, text] of [[signature, data], [signature, data.slice(1)], [signature.slice(1), data], [new Uint8Array(64), data]]) {
    console.log(await subtle.verify(algorithm, again, given, text));
  }
  const other = algorithm === rs256 ? es256 : rs256;
  for (const work of [
    () => subtle.sign(algorithm, half, data),
    () => subtle.verify(algorithm, secret, signature, data),
    () => subtle.sign("HMAC", secret, data),
    () => subtle.exportKey("spki", again),
    () => subtle.importKey("spki", spki, other, true, ["verify"]),
    () => subtle.importKey("spki", spki.slice(3), algorithm, true, ["verify"]),
    () => subtle.importKey("spki", spki, algorithm, true, ["sign"]),
    () => subtle.importKey("pkcs8", bytes(pkcs8), algorithm, true, []),
    () => subtle.importKey("jwk", open, algorithm, true, ["sign"]),
    () => subtle.importKey("jwk", { ...jwk, key_ops: ["verify"] }, algorithm, true, ["sign"]),
    () => subtle.importKey("jwk", { ...open, use: "enc" }, algorithm, true, ["verify"]),
    () => subtle.importKey("jwk", { ...open, use: "sig" }, algorithm, true, ["verify"]),
    () => subtle.importKey("jwk", { ...open, alg: algorithm === rs256 ? "RS512" : "ES384" }, algorithm, true, ["verify"]),
    () => subtle.importKey("jwk", { ...open, ext: false }, algorithm, true, ["verify"]),
    () => subtle.importKey("jwk", open, other, true, ["verify"]),
  ]) {
    console.log(await outcome(work()));
  }
}

const generated = { ...rs256, modulusLength: 1024, publicExponent: new Uint8Array([1, 0, 1]) };
for (const algorithm of [generated, { ...es256, namedCurve: "P-384" }, { ...es256, namedCurve: "P-521", hash: "SHA-512" }]) {
  const { publicKey, privateKey } = await subtle.generateKey(algorithm, false, ["sign", "verify"]);
  const signature = await subtle.sign(algorithm, privateKey, data);
  console.log(signature.byteLength, await subtle.verify(algorithm, publicKey, signature, data), publicKey.usages, privateKey.extractable);
  if (algorithm.namedCurve) {
    const raw = await subtle.exportKey("raw", publicKey);
    console.log(raw.byteLength, (await subtle.importKey("raw", raw, algorithm, true, [])).type);
  }
}

const hs256 = { name: "HMAC", hash: "SHA-256" };
for (const extra of [{ key_ops: ["verify"] }, { key_ops: ["sign"] }, { use: "enc" }, { alg: "HS512" }, { alg: "HS256" }]) {
  console.log(await outcome(subtle.importKey("jwk", { kty: "oct", k: "SmVmZQ", ...extra }, hs256, false, ["sign"])));
}

const through = async (content, ...steps) =>
  new Response(steps.reduce((stream, step) => stream.pipeThrough(step), new Response(content).body)).text();
for (const format of ["gzip", "deflate"]) {
  const text = "é, again ".repeat(20000);
  console.log((await through(text, new CompressionStream(format), new DecompressionStream(format))) === text);
  console.log(await through("not compressed", new DecompressionStream(format)).catch(() => "refused"));
}
console.log(await through(bytes(gzipped), new DecompressionStream("gzip")));
