import { Hono } from "hono";
import { getCookie, setCookie } from "hono/cookie";

const app = new Hono()
  .get("/users/:id{[0-9]+}", (c) => (setCookie(c, "seen", "é"), c.json({ id: c.req.param("id"), q: c.req.query("q"), from: getCookie(c, "from") })))
  .post("/form", async (c) => c.text((await c.req.parseBody()).name));
for (const [path, options] of [["/users/7?q=a+b", { headers: { cookie: "from=home" } }], ["/users/x"], ["/form", { method: "POST", body: new URLSearchParams({ name: "Ann Smith" }) }]]) {
  const response = await app.request(path, options);
  console.log(response.status, response.headers.get("set-cookie"), await response.text());
}
