const inputs = [
  "HTTP://User:P@ss@Example.COM:80/a/./b/../c d?q=é'\"#x y", "https://a.b:8443", "http:\\\\a\\b", "http:a.b/c", "  http://a/\tb\n ",
  "http://[::1]:3/", "http://[0:0::ffff:1.2.3.4]", "http://0x7f.1/", "http://1.2.3.256", "http://a.0x", "http://münchen.de/ü", "http://例え.テスト",
  "http://a:99999", "http://a:0080/", "http://a:/", "http://", "http://a b/", "http://%41.com/%zz%2e/%2E%2e/x", "mailto:a@b.c?subject=x y",
  "data:text/plain,a b", "file:///a/../b", "file://localhost/x", "file:x", "postgres://u:p@h:5/db?ssl=1", "redis://H", "x:/a/../..//b", "x:///p",
  "blob:https://a.b/1", "ws://a:80/{x}`|", "", "?x", "#h", "..", "../../..", "g;x/", "/g", "//g", "///g", "https:g", "http:g", "1a:b", "http://a/?#",
  "http://faß.de", "http://a\u00adb.c", "http://xn--a.b", "file:///C|/../x", "blob:ftp://a/1", "http://a/\ud800?\udc00#\ud800",
];
for (const base of [undefined, "http://a/b/c/d;p?q#f", "mailto:x", "s://h/a/b/c/d/e"]) {
  for (const input of inputs) {
    const u = URL.canParse(input, base) && new URL(input, base);
    console.log(JSON.stringify([input, base, u && [u, u.origin, u.username, u.password, u.host, u.pathname, u.search, u.hash]]));
  }
}
const changes = {
  protocol: ["https", "x", "WS:"], username: ["a:b@/", ""], password: ["p#:", ""], host: ["x:1", "y", "[::1]:443", ""], hostname: ["z/w", "a b"],
  port: ["80", "8x", "", "x", "70000"], pathname: ["a b?c", "", "/../x", "\\b", "\\\\c", "//d", "\ud800"], search: ["a=#1", "", "?"], hash: ["x", "", "#"], href: ["s://t?u=1"],
};
for (const [key, values] of Object.entries(changes)) {
  for (const value of values) {
    const u = new URL("http://u:p@h:443/p?a=1#f"), params = u.searchParams;
    u[key] = value;
    console.log(key, value, u.href, `${params}`);
  }
}
const u = new URL("http://h/?b=1&a=%zz+%C3%A9%ff&&b=2&c"), p = u.searchParams;
console.log([...p], p.size, p.getAll("b"), p.has("b", "3"), p.get("none"));
p.append("k &=", "~*'!é\ud800"), p.set("b", 9), p.sort(), p.delete("c");
console.log(u.href, [...p.keys()], [...p.values()], p, u);
for (const name of [...p.keys()]) p.delete(name);
console.log(u.href, `${new URLSearchParams({ a: 1, b: null })}`, `${new URLSearchParams(new Map([["x", [1, 2]]]))}`);
try { new URL("nope"); } catch (e) { console.log(e.name, e.code, e.message); }
const lone = new URLSearchParams({ "\ud800": "\udc00a" });
lone.append("b\ud800", "\ud83d\ude00"), lone.set("c", "\udfff");
console.log(JSON.stringify([...lone]), lone.has("\udc00"), lone.has("c", "\ud800"), `${lone}`, [...new URLSearchParams("a=%2B+%&\ud800")]);
