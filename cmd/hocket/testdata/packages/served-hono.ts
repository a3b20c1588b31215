// An application with nothing of Hocket's in it.
import { Hono } from "hono";
import { compress } from "hono/compress";
import { getSignedCookie, setSignedCookie } from "hono/cookie";
import { cors } from "hono/cors";
import { csrf } from "hono/csrf";
import { etag } from "hono/etag";
import { html } from "hono/html";
import { HTTPException } from "hono/http-exception";
import { sign, verify } from "hono/jwt";
import { logger } from "hono/logger";
import { secureHeaders } from "hono/secure-headers";
import { streamSSE, streamText } from "hono/streaming";
import { timeout } from "hono/timeout";

const app = new Hono<{ Bindings: { SECRET: string } }>();

app.use(logger(), secureHeaders());
app.use("/api/*", cors(), etag());
app.get("/api/users/:id", (c) => c.json({ id: c.req.param("id"), q: c.req.query("q") }));

app.post("/login", async (c) => {
  const { name } = await c.req.parseBody();
  await setSignedCookie(c, "user", String(name), c.env.SECRET, { httpOnly: true });
  return c.redirect("/me", 303);
});

app.get("/me", async (c) => {
  const name = await getSignedCookie(c, c.env.SECRET, "user");
  if (!name) throw new HTTPException(401, { message: "who are you?" });
  return c.html(html`<p>Hello, ${name}</p>`);
});

app.post("/upload", async (c) => {
  const file = (await c.req.parseBody()).file as File;
  return new Response(new Blob([file.name, file]));
});

app.get("/token", async (c) => {
  const { sub } = await verify(await sign({ sub: "ann" }, c.env.SECRET), c.env.SECRET, "HS256");
  return c.text(String(sub));
});

app.get("/stream", (c) =>
  streamText(c, async (stream) => {
    await stream.write("one");
    await stream.sleep(5);
    await stream.write(" two");
  }),
);

app.get("/token/:alg", async (c) => {
  const alg = c.req.param("alg") as "RS256" | "ES256";
  const rsa = { name: "RSASSA-PKCS1-v1_5", hash: "SHA-256", modulusLength: 1024, publicExponent: new Uint8Array([1, 0, 1]) };
  const algorithm = alg === "RS256" ? rsa : { name: "ECDSA", namedCurve: "P-256" };
  const { privateKey, publicKey } = await crypto.subtle.generateKey(algorithm, true, ["sign", "verify"]);
  const token = await sign({ sub: "ann" }, privateKey, alg);
  return c.text(String((await verify(token, await crypto.subtle.exportKey("jwk", publicKey), alg)).sub));
});

app.get("/squeezed", compress(), (c) => c.text("again ".repeat(1000)));

const everyone = Promise.withResolvers<void>();
let arrived = 0;
app.get("/meet", async (c) => {
  if (++arrived === 20) everyone.resolve();
  await everyone.promise;
  return c.text(String(arrived));
});

const items: string[] = [];
app.post("/items", csrf(), (c) => c.text(`${items.push(c.req.url)} ${c.req.url}`));

app.get("/events", (c) =>
  streamSSE(c, async (stream) => {
    while (!stream.aborted) {
      await stream.writeSSE({ data: String(items.length) });
      await stream.sleep(10);
    }
  }),
);

app.get("/slow", timeout(5), async (c) => {
  await new Promise((resolve) => setTimeout(resolve, 50));
  return c.text("late");
});

app.get("/broken", () => {
  throw new Error("on purpose");
});

export default app;
