// A site with accounts
//
// Registration, login, a cookie that keeps you signed in, and an upload. Serve it with
// `hocket serve login.ts --db sqlite:site.db`, or with a `mysql://` URL. It has a race:
// `hocket explore login.ts --db sqlite::memory:` finds two people who get the same name.
// Add `--param unique=true` to have the database refuse the second, and search again.
import { assert, execute, hashPassword, param, query, task, transaction, verifyPassword } from "hocket";

const unique = param("unique", false) ? "unique" : "";
await query(`create table if not exists users (
  id char(36) primary key, name varchar(40) not null ${unique}, password text not null, upload longblob)`);
await query("create table if not exists sessions (token char(64) primary key, owner char(36), ends bigint)");

const week = 7 * 24 * 3600;

async function register(name: string, password: string): Promise<Response> {
  const taken = async () => (await query("select id from users where name = ?", [name])).length > 0;
  if (!/^[a-z0-9]{1,40}$/.test(name) || password.length < 8) {
    return page("A name is up to 40 small letters or digits, and a password at least 8 characters.", 400);
  }
  if (await taken()) return page("That name is taken.", 409);
  const id = crypto.randomUUID();
  const hash = await hashPassword(password);
  try {
    return await transaction(async () => {
      await execute("insert into users (id, name, password) values (?, ?, ?)", [id, name, hash]);
      return signIn(id);
    });
  } catch (error) {
    if (await taken()) return page("That name is taken.", 409);
    throw error;
  }
}

async function logIn(name: string, password: string): Promise<Response> {
  const [user] = await query<{ id: string; password: string }>("select id, password from users where name = ?", [name]);
  return user && (await verifyPassword(password, user.password)) ? signIn(user.id) : page("No such login.", 403);
}

// Only a digest of each token is stored, so that a copy of the database signs nobody in.
async function digest(token: string): Promise<string> {
  const bytes = new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(token)));
  return [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

async function signIn(id: string): Promise<Response> {
  const token = crypto.randomUUID();
  await execute("insert into sessions values (?, ?, ?)", [await digest(token), id, Date.now() + week * 1000]);
  // Behind a proxy with TLS, add Secure.
  return goHome({ "set-cookie": `session=${token}; Max-Age=${week}; Path=/; HttpOnly; SameSite=Lax` });
}

const goHome = (headers = {}) => new Response(null, { status: 303, headers: { location: "/", ...headers } });

const page = (html: string, status = 200) =>
  new Response(`<!doctype html>${html}`, { status, headers: { "content-type": "text/html; charset=utf-8" } });

const loginForm = `<form method="post"><input name="name" placeholder="Name">
  <input name="password" type="password" placeholder="Password">
  <button formaction="/login">Log in</button> <button formaction="/register">Register</button></form>`;

const uploadForm = `<form method="post" action="/upload" enctype="multipart/form-data">
  <input name="file" type="file"> <button>Upload</button> <a href="/upload">Download</a>
  <button formaction="/logout">Log out</button></form>`;

const site = {
  async fetch(request: Request): Promise<Response> {
    const route = `${request.method} ${new URL(request.url).pathname}`;
    const form = request.method === "POST" ? await request.formData().catch(() => undefined) : undefined;
    const field = (name: string) => String(form?.get(name) ?? "");
    if (route === "POST /register") return register(field("name"), field("password"));
    if (route === "POST /login") return logIn(field("name"), field("password"));

    const token = await digest(/\bsession=([\w-]+)/.exec(request.headers.get("cookie") ?? "")?.[1] ?? "");
    const [user] = await query<{ id: string; name: string }>(
      "select id, name from users join sessions on owner = id where token = ? and ends > ?",
      [token, Date.now()],
    );
    if (!user) return page(loginForm, route === "GET /" ? 200 : 403);
    if (route === "GET /") return page(`Hello, ${user.name}.${uploadForm}`); // a name holds no markup
    if (route === "GET /upload") {
      const [row] = await query<{ upload: Uint8Array<ArrayBuffer> }>("select upload from users where id = ?", [user.id]);
      return row?.upload ? new Response(row.upload) : page("You have uploaded nothing.", 404);
    }
    const file = form?.get("file");
    if (route === "POST /upload" && file instanceof File) {
      await execute("update users set upload = ? where id = ?", [new Uint8Array(await file.arrayBuffer()), user.id]);
    } else if (route === "POST /logout") {
      await execute("delete from sessions where token = ?", [token]);
    } else {
      return page("There is no such page.", 404);
    }
    return goHome();
  },
};

export default site;

// `hocket serve` runs no tasks. This one plays two visitors who want one name.
task(async function visitors() {
  if ((await query("select 1")).length === 0) {
    return console.log("This needs a database: hocket explore login.ts --db sqlite::memory:");
  }
  const join = (password: string) => {
    const body = new URLSearchParams({ name: "ann", password });
    return site.fetch(new Request("http://localhost/register", { method: "POST", body }));
  };
  const answers = await Promise.all([join("her secret"), join("his secret")]);
  assert(answers.filter((answer) => answer.status === 303).length === 1, "two people have registered as ann");
});
