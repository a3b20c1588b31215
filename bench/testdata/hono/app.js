import { Hono } from "hono";

const app = new Hono();
app.get("/", (c) => c.text("Hello, world!"));
app.get("/users/:id", (c) => c.json({ id: c.req.param("id"), page: c.req.query("page") }));

export default app;
