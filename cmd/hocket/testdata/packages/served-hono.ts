// An application with nothing of Hocket's in it.
import { Hono } from "hono";
import { getSignedCookie, setSignedCookie } from "hono/cookie";
import { cors } from "hono/cors";
import { etag } from "hono/etag";
import { html } from "hono/html";
import { HTTPException } from "hono/http-exception";
import { sign, verify } from "hono/jwt";
import { logger } from "hono/logger";
import { secureHeaders } from "hono/secure-headers";
import { streamText } from "hono/streaming";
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

app.get("/slow", timeout(5), async (c) => {
  await new Promise((resolve) => setTimeout(resolve, 50));
  return c.text("late");
});

app.get("/broken", () => {
  throw new Error("on purpose");
});

export default app;
