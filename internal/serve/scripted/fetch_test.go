package scripted

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/hocket-dev/hocket/internal/serve/httpd"
)

func TestADefaultExportGetsARequestAndGivesAResponse(t *testing.T) {
	s := serve(t, `export default { word: "own", async fetch(request, env, context) {
		const { pathname } = new URL(request.url);
		if (pathname === "/echo") return new Response(request.body);
		if (pathname === "/piped") return new Response(request.body.pipeThrough(new TransformStream()));
		if (pathname === "/cookies") return new Response(null, { headers: [["set-cookie", "a=1"], ["set-cookie", "b=2"]] });
		if (pathname === "/stream") return new Response(async function* () { for (const part of "ab") { await sleep(1); yield new TextEncoder().encode(part) } }());
		if (pathname === "/broken") return new Response(new ReadableStream({ pull() { throw new Error("half way") } }));
		if (pathname === "/text") return "no Response";
		if (pathname === "/later") context.waitUntil(sleep(1).then(() => console.log("afterwards")));
		return new Response([this.word, request.url.replace(/:\d+/, ""), env.KEY, process.env.KEY, process.env.PATH, context.address].join(" "));
	} }`, func(app *App, _ *httpd.Config) { app.Env = map[string]string{"KEY": "v"} })
	s.expect("/a?b=c+d", 200, "own http://127.0.0.1/a?b=c+d v v  127.0.0.1")
	s.expect("/open/%2e%2E/a/./b", 200, "own http://127.0.0.1/a/b v v  127.0.0.1")
	s.expect("/stream", 200, "ab")
	for _, path := range []string{"/echo", "/piped"} {
		if _, got := s.post(path, "", everyByte()); got != everyByte() {
			t.Errorf("%s: got %q", path, got)
		}
	}
	response, err := http.Get(s.url + "/cookies")
	must(t, err)
	response.Body.Close()
	if len(response.Cookies()) != 2 {
		t.Errorf("got %v", response.Header)
	}
	s.expect("/later", 200, "own http://127.0.0.1/later v v  127.0.0.1")
	s.hear("afterwards")
	s.expect("/broken", 500, "")
	s.hear("half way")
	s.expect("/text", 500, "")
	s.hear("must be a Response")
}

func TestFetchIsReal(t *testing.T) {
	t.Parallel()
	hungUp := make(chan struct{})
	peer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/echo", http.StatusTemporaryRedirect)
		case "/gzip":
			w.Header().Set("Content-Encoding", "gzip")
			squeezed := gzip.NewWriter(w)
			fmt.Fprint(squeezed, "squeezed")
			squeezed.Close()
		case "/cut":
			w.Header().Set("Content-Length", "100")
			fmt.Fprint(w, "half")
		case "/slow":
			<-r.Context().Done()
			hungUp <- struct{}{}
		default:
			body, _ := io.ReadAll(r.Body)
			w.WriteHeader(http.StatusTeapot)
			fmt.Fprintf(w, "%s %s %x", r.Method, r.Header.Get("X-Word"), body)
		}
	}))
	defer peer.Close()
	s := serve(t, `const peer = "`+peer.URL+`";
	export async function handle({ path }) {
		try {
			if (path === "/gzip") return await fetch(peer + path, { headers: { "accept-encoding": "gzip, br" } });
			if (path === "/abort") await fetch(peer + "/slow", { signal: AbortSignal.timeout(500) });
			if (path === "/overdue") await fetch(peer + "/slow");
			const response = await fetch(peer + path, { method: "PUT", headers: { "x-word": "hi" }, body: new Uint8Array([0, 255]) });
			return [response.status, response.redirected, await response.text()].join(" ");
		} catch (error) { return error.name }
	}`, overdueSoon)
	s.expect("/moved", 200, "418 true PUT hi 00ff")
	s.expect("/gzip", 200, "squeezed")
	s.expect("/cut", 200, "TypeError")
	s.expect("/abort", 200, "TimeoutError")
	<-hungUp
	s.expect("/overdue", 504, "")
	<-hungUp
}

// The values are those of RFC 4231's second case, and of FIPS 180's "abc".
func TestDigestsAndHMAC(t *testing.T) {
	s := serve(t, `const { subtle } = crypto, bytes = (text) => new TextEncoder().encode(text), hex = (buffer) => new Uint8Array(buffer).toHex();
	const refusal = (work) => work.then(() => "allowed", (error) => error.name), hmac = { name: "HMAC", hash: "SHA-256" };
	export async function handle({ path }) {
		if (path === "/digests") return (await Promise.all(["SHA-1", "sha-256", { name: "SHA-384" }, "SHA-512"]
			.map(async (name) => hex(await subtle.digest(name, bytes("-abc").subarray(1))).slice(0, 8)))).join();
		const key = await subtle.importKey("raw", bytes("Jefe"), hmac, true, ["sign", "verify"]), data = bytes("what do ya want for nothing?");
		const signature = await subtle.sign("HMAC", key, data);
		const copy = await subtle.importKey("jwk", await subtle.exportKey("jwk", key), hmac, false, ["verify"]);
		const fresh = await subtle.generateKey(hmac, false, ["verify"]);
		return [hex(signature), key instanceof CryptoKey, await subtle.verify("HMAC", copy, signature, data),
			await subtle.verify("HMAC", copy, signature.slice(0, 0), data), await subtle.verify("HMAC", fresh, signature, data),
			await refusal(subtle.sign("HMAC", copy, data)), await refusal(subtle.exportKey("raw", copy)), await refusal(subtle.digest("MD5", data)),
			await refusal(subtle.digest("SHA-1", "text")), await refusal(subtle.importKey("raw", bytes(undefined), hmac, false, ["sign"]))].join();
	}`)
	s.expect("/digests", 200, "a9993e36,ba7816bf,cb00753f,ddaf35a1")
	s.expect("/", 200, "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843,true,true,false,false,"+
		"InvalidAccessError,InvalidAccessError,NotSupportedError,TypeError,DataError")
}

func TestSecureRandomNumbersIgnoreTheSeed(t *testing.T) {
	draw := func() string {
		_, got := serve(t, `export const handle = () => crypto.randomUUID()`, func(app *App, _ *httpd.Config) { app.Seed = new(uint64(1)) }).get("/")
		return got
	}
	if first, second := draw(), draw(); first == second || len(first) != 36 {
		t.Errorf("got %q and %q", first, second)
	}
}
