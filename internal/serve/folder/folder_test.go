package folder

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hocket-dev/hocket/internal/serve/httpd"
)

type site struct {
	*Handler
	t   *testing.T
	url string
}

// newSite serves the folder "site" on the real server. Names are relative to it.
func newSite(t *testing.T, files map[string]string) *site {
	handler, err := New(filepath.Join(t.TempDir(), "site"))
	must(t, err)
	config := httpd.Defaults()
	config.NewHandler = httpd.Shared(handler)
	config.Warn = func(err error) { t.Error(err) }
	server, err := httpd.Listen("127.0.0.1:0", config)
	must(t, err)
	done := make(chan error)
	go func() { done <- server.Serve() }()
	t.Cleanup(func() {
		server.Shutdown()
		must(t, <-done)
	})
	s := &site{handler, t, "http://" + server.Addr().String()}
	for name, content := range files {
		s.write(name, content)
	}
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *site) path(name string) string { return filepath.Join(s.root, name) }

var longAgo = time.Date(2020, 1, 2, 3, 4, 5, 600, time.UTC)

// write gives every file the same time of modification, as some build tools do.
func (s *site) write(name, content string) {
	must(s.t, os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
	must(s.t, os.WriteFile(s.path(name), []byte(content), 0o644))
	must(s.t, os.Chtimes(s.path(name), longAgo, longAgo))
}

// expect sends a request such as "GET /a" with headers such as "Range: bytes=0-1". Of an error or
// a redirect, only the status is compared.
func (s *site) expect(line string, status int, body string, headers ...string) http.Header {
	s.t.Helper()
	method, target, _ := strings.Cut(line, " ")
	request, err := http.NewRequest(method, s.url+target, nil)
	must(s.t, err)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Add(name, value)
	}
	response, err := (&http.Transport{DisableCompression: true, DisableKeepAlives: true}).RoundTrip(request)
	must(s.t, err)
	defer response.Body.Close()
	got, err := io.ReadAll(response.Body)
	must(s.t, err)
	if response.StatusCode != status || status < 300 && string(got) != body {
		s.t.Errorf("%s %v: got %d %.60q, want %d %.60q", line, headers, response.StatusCode, got, status, body)
	}
	return response.Header
}

func (s *site) expectHeader(header http.Header, name, want string) {
	s.t.Helper()
	if got := header.Get(name); got != want {
		s.t.Errorf("%s: got %q, want %q", name, got, want)
	}
}

// warm asks for a file until it is in the cache.
func (s *site) warm(name, content string) {
	for cached := false; !cached && !s.t.Failed(); {
		s.expect("GET "+name, 200, content)
		s.mu.RLock()
		cached = s.cache[name] != nil && strings.HasPrefix(content, string(s.cache[name].content))
		s.mu.RUnlock()
	}
}

func TestTypes(t *testing.T) {
	const page = "<html><script></script>"
	s := newSite(t, nil)
	for name, want := range map[string]string{
		"a.wasm": "application/wasm", "a.MJS": "text/javascript; charset=utf-8", "a.png": "image/png",
		"a.css": "text/css; charset=utf-8", "a.ts": "text/plain; charset=utf-8", "upload": "text/plain; charset=utf-8",
		"a.webm": "video/webm", "a.otf": "font/otf",
	} {
		s.write(name, page)
		s.expectHeader(s.expect("GET /"+name, 200, page), "Content-Type", want)
	}
}

func TestIndexPagesAndRedirects(t *testing.T) {
	s := newSite(t, map[string]string{"index.html": "home", "é x/index.html": "inner", "bare/a": "a", "empty": ""})
	s.expect("GET /", 200, "home")
	s.expect("GET /%C3%A9%20x/?q", 200, "inner")
	s.expect("GET /empty", 200, "")
	s.expectHeader(s.expect("GET /%C3%A9%20x?q=1", 301, ""), "Location", "/%C3%A9%20x/?q=1")
	s.expectHeader(s.expect("GET //bare", 301, ""), "Location", "/bare/")
	s.expect("GET /bare/", 404, "")
	s.expect("GET /bare/a/", 404, "")
	s.expectHeader(s.expect("POST /", 405, ""), "Allow", "GET, HEAD, OPTIONS")
}

func TestFieldsFollowRFC9110(t *testing.T) {
	s := newSite(t, map[string]string{"f": "0123456789", "f.gz": "as if gzip", "f.br": "as if br  ", "future": "x"})
	header := s.expect("HEAD /f", 200, "", "Range: bytes=2-4")
	s.expectHeader(header, "Content-Length", "10")
	etag := header.Get("Etag")
	s.expect("GET /f", 304, "", `If-None-Match: "other"`, "If-None-Match: "+etag)
	s.expect("GET /f", 200, "0123456789", `If-Match: "other"`, "If-Match: "+etag)
	s.expect("GET /f", 200, "0123456789", "If-Modified-Since: "+header.Get("Last-Modified"), "If-Modified-Since: Mon, 01 Jan 2001 00:00:00 GMT")
	zipped := s.expect("GET /f", 200, "as if gzip", "Accept-Encoding: gzip", "Range: bytes=0-1,4-5")
	s.expect("GET /f", 206, "as", "Accept-Encoding: gzip", "Range: bytes=0-1")
	s.expect("GET /f", 200, "as if br  ", "Accept-Encoding: br", "If-None-Match: "+zipped.Get("Etag"))

	later := time.Now().AddDate(1, 0, 0)
	must(t, os.Chtimes(s.path("future"), later, later))
	header = s.expect("GET /future", 200, "x")
	modified, err := http.ParseTime(header.Get("Last-Modified"))
	must(t, err)
	if date, _ := http.ParseTime(header.Get("Date")); modified.After(date) {
		t.Errorf("modified at %v, and sent at %v", modified, date)
	}
	s.expect("GET /future", 304, "", "If-None-Match: "+header.Get("Etag"))
}

func TestRangesAndConditions(t *testing.T) {
	for _, size := range []int{100, smallFile, smallFile + 1, 3 << 20} {
		text := strings.Repeat("0123456789", size)[:size]
		s := newSite(t, map[string]string{"f": text})
		header := s.expect("GET /f", 200, text)
		etag := header.Get("Etag")
		s.expectHeader(s.expect("HEAD /f", 200, ""), "Content-Length", fmt.Sprint(size))
		s.expectHeader(s.expect("GET /f", 206, "234", "Range: bytes=2-4"), "Content-Range", fmt.Sprint("bytes 2-4/", size))
		s.expect("GET /f", 206, text[size-3:], "Range: bytes=-3")
		s.expect("GET /f", 206, text[7:], "Range: bytes=7-", "If-Range: "+etag)
		s.expect("GET /f", 200, text, "Range: bytes=7-", `If-Range: "other"`)
		s.expect("GET /f", 416, "", fmt.Sprintf("Range: bytes=%d-", size))
		s.expect("GET /f", 304, "", "If-None-Match: W/"+etag)
		s.expect("GET /f", 304, "", "If-Modified-Since: "+header.Get("Last-Modified"))
		s.expect("GET /f", 412, "", `If-Match: "other"`)
		if size > smallFile {
			s.expect("GET /f", 200, text, "Range: bytes=0-1,5-6")
		}
	}
}

func TestPrecompressedFiles(t *testing.T) {
	big := strings.Repeat("z", 2*smallFile)
	s := newSite(t, map[string]string{"a.js": "identity", "a.js.gz": "gzip", "a.js.br": "br", "a.js.zst": big, "lone.gz": "gzip"})
	for accepted, want := range map[string]string{
		"": "identity", "deflate": "identity", "GZIP": "gzip", "gzip, br": "br", "*": "br",
		"br;q=0.5, gzip": "gzip", "br; q=0": "identity", "zstd": big,
	} {
		header := s.expect("GET /a.js", 200, want, "Accept-Encoding: "+accepted)
		s.expectHeader(header, "Content-Type", "text/javascript; charset=utf-8")
		s.expectHeader(header, "Vary", "Accept-Encoding")
		s.expectHeader(header, "Content-Length", fmt.Sprint(len(want)))
	}
	s.expectHeader(s.expect("GET /a.js", 206, "gz", "Accept-Encoding: gzip", "Range: bytes=0-1"), "Content-Encoding", "gzip")
	s.expect("GET /lone", 404, "", "Accept-Encoding: gzip")
	must(t, os.WriteFile(s.path("a.js"), []byte("edited"), 0o644))
	s.expect("GET /a.js", 200, "edited", "Accept-Encoding: gzip, br")
}

func TestNothingHiddenOrOutsideIsReachable(t *testing.T) {
	s := newSite(t, map[string]string{"a": "a", ".env": "secret", ".git/config": "secret", "../secret": "secret", "../site2/b": "secret"})
	for link, target := range map[string]string{
		"out": "../secret", "up": "..", "absolute": s.path("../secret"), "env": ".env", "git": ".git", "a.gz": "../secret",
		"twin": "../site2", "loop": "loop", "inside": "a", "inside-absolute": s.path("a"), ".link": "a",
	} {
		must(t, os.Symlink(target, s.path(link)))
	}
	must(t, syscall.Mkfifo(s.path("fifo"), 0o644))
	for _, target := range []string{
		"/../secret", "/%2e%2e/secret", "/..%2fsecret", `/..\secret`, "/a%00", "/.env", "/%2eenv", "/.git", "/.git/config", "/.link",
		"/out", "/up", "/up/secret", "/absolute", "/env", "/git/config", "/twin/b", "/loop", "/fifo", "/" + strings.Repeat("a", 5000),
	} {
		s.expect("GET "+target, 404, "")
	}
	s.expect("GET /a", 200, "a", "Accept-Encoding: gzip")
	s.expect("GET /inside", 200, "a")
	s.expect("GET /inside-absolute", 200, "a")
}

func TestTheCacheNoticesEveryChangeAtOnce(t *testing.T) {
	for _, times := range []int{1, smallFile} {
		one, two := strings.Repeat("one", times), strings.Repeat("two", times)
		s := newSite(t, map[string]string{"a": one, "../secret": two})
		s.warm("/a", one)
		s.write("a", two) // the same size and time
		s.expect("GET /a", 200, two)

		s.warm("/a", two)
		s.expect("GET /a", 200, two, "Accept-Encoding: gzip")
		s.write("a.gz", "packed")
		s.expect("GET /a", 200, "packed", "Accept-Encoding: gzip")

		must(t, os.Remove(s.path("a")))
		s.expect("GET /a", 404, "")
		must(t, os.Symlink("../secret", s.path("a")))
		s.expect("GET /a", 404, "")

		must(t, os.RemoveAll(s.root))
		s.write("a", "rebuilt")
		s.expect("GET /a", 200, "rebuilt")
	}
}

func TestReopeningGivesNothingButTheKnownFile(t *testing.T) {
	big := strings.Repeat("a", 2*smallFile)
	s := newSite(t, map[string]string{"a": big, "../secret": big})
	known, err := s.open("/a", time.Now())
	must(t, err)
	defer known.close()
	must(t, s.reopen("/a", known.version).Close())

	must(t, os.Rename(s.path("a"), s.path("b")))
	must(t, os.Symlink("../secret", s.path("a")))
	if s.reopen("/a", known.version) != nil {
		t.Error("it followed a link out of the folder")
	}
}

func TestTheCacheStaysWithinItsSize(t *testing.T) {
	handler, err := New(".")
	must(t, err)
	entry := &file{content: make([]byte, smallFile)}
	for i := range 2 * cacheSize / smallFile {
		handler.store(fmt.Sprint(i), entry)
		handler.store(fmt.Sprint(i), entry)
	}
	if held := len(handler.cache) * smallFile; held > cacheSize || held < cacheSize*9/10 {
		t.Errorf("the cache holds %d bytes", held)
	}
}

func TestOddRanges(t *testing.T) {
	s := newSite(t, map[string]string{"a.txt": "abcdef", "empty.txt": ""})
	s.expectHeader(s.expect("GET /a.txt", 416, "", "Range: bytes=-0"), "Content-Range", "bytes */6")
	s.expect("GET /a.txt", 206, "ab", "Range: bytes=-00, 0-1")
	s.expect("GET /a.txt", 206, "ef", "Range: Bytes=-2")
	s.expect("GET /a.txt", 200, "abcdef", "Range: lines=1-2")
	s.expect("GET /empty.txt", 200, "", "Range: bytes=-5")
}

func TestA304NamesTheCopyThatTheClientHolds(t *testing.T) {
	s := newSite(t, map[string]string{"a.txt": "plain", "a.txt.gz": "squeezed"})
	const gzip = "Accept-Encoding: gzip"
	first := s.expect("GET /a.txt", 200, "squeezed", gzip)
	held, since := "If-None-Match: "+first.Get("Etag"), "If-Modified-Since: "+first.Get("Last-Modified")
	again := s.expect("GET /a.txt", 304, "", gzip, held)
	for _, name := range []string{"Etag", "Vary", "Cache-Control"} {
		s.expectHeader(again, name, first.Get(name))
	}
	s.expect("GET /a.txt", 200, "plain", held, since)
	s.expect("GET /a.txt", 412, "", gzip, held, `If-Match: "other"`)
}
