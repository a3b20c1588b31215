package main

import (
	"bufio"
	"bytes"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/hocket-dev/hocket/internal/testenv"
)

// visitor is a browser: it keeps cookies and follows redirects.
type visitor struct {
	*serving
	client *http.Client
	site   string
}

func (s *serving) visitor(address string) *visitor {
	jar, err := cookiejar.New(nil)
	s.check(err)
	return &visitor{s, &http.Client{Jar: jar, Transport: &http.Transport{DisableKeepAlives: true}}, "http://" + address}
}

// sees checks that a response has a status, and that its body starts with want.
func (v *visitor) sees(status int, want string) func(*http.Response, error) {
	return func(response *http.Response, err error) {
		v.t.Helper()
		v.check(err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		v.check(err)
		if got := strings.TrimPrefix(string(body), "<!doctype html>"); response.StatusCode != status || !strings.HasPrefix(got, want) {
			v.t.Errorf("%s: got %s %.200q, want %d %.200q", response.Request.URL.Path, response.Status, got, status, want)
		}
	}
}

func (v *visitor) get(path string) (*http.Response, error) { return v.client.Get(v.site + path) }

func (v *visitor) post(path, name, password string) (*http.Response, error) {
	return v.client.PostForm(v.site+path, url.Values{"name": {name}, "password": {password}})
}

func (v *visitor) upload(content string) (*http.Response, error) {
	var form bytes.Buffer
	writer := multipart.NewWriter(&form)
	file, err := writer.CreateFormFile("file", "é.bin")
	v.check(err)
	_, err = io.WriteString(file, content)
	v.check(err)
	v.check(writer.Close())
	return v.client.Post(v.site+"/upload", writer.FormDataContentType(), &form)
}

var binaryContent = strings.Repeat("\x00\xff\xfe\r\n--\x80é", 20_000)

func TestServeRunsTheLoginExample(t *testing.T) {
	t.Parallel()
	for name, database := range map[string]func(*testing.T) string{
		"SQLite":  func(t *testing.T) string { return "sqlite:" + filepath.Join(t.TempDir(), "site.db") },
		"MariaDB": func(t *testing.T) string { return testenv.MariaDB(t).URL },
	} {
		t.Run(name, func(t *testing.T) {
			args := []string{"../../examples/real/login.ts", "--param", "unique=true", "--db", database(t)}
			s := startServing(t, args...)
			address := s.address()
			ann, stranger := s.visitor(address), s.visitor(address)
			ann.sees(200, "<form")(ann.get("/"))
			ann.sees(200, "Hello, ann.")(ann.post("/register", "ann", "a long sécret"))
			ann.sees(200, "Hello, ann.")(ann.upload(binaryContent))
			stranger.sees(409, "That name is taken")(stranger.post("/register", "ann", "another secret"))
			stranger.sees(403, "No such login")(stranger.post("/login", "ann", "another secret"))
			stranger.sees(403, "<form")(stranger.get("/upload"))
			checkOneGetsTheName(s, address)
			s.check(s.Process.Signal(syscall.SIGTERM))
			s.check(s.Wait())

			s = startServing(t, args...)
			ann.serving, ann.site = s, "http://"+s.address() // a cookie belongs to a host, whatever its port
			ann.sees(200, binaryContent)(ann.get("/upload"))
			ann.sees(200, "<form")(ann.post("/logout", "", ""))
			ann.sees(200, "Hello, ann.")(ann.post("/login", "ann", "a long sécret"))
		})
	}
}

func checkOneGetsTheName(s *serving, address string) {
	statuses := make([]int, 2)
	var rivals sync.WaitGroup
	for i := range statuses {
		rival := s.visitor(address)
		rivals.Go(func() {
			if response, err := rival.post("/register", "bob", "a long secret"); err == nil {
				statuses[i] = response.StatusCode
				response.Body.Close()
			}
		})
	}
	rivals.Wait()
	if statuses[0]+statuses[1] != http.StatusOK+http.StatusConflict {
		s.t.Errorf("two registrations of one name got %v", statuses)
	}
}

func TestServeRunsAHonoApplication(t *testing.T) {
	t.Parallel()
	testenv.NeedPackages(t, "testdata/packages")
	s := startServing(t, "testdata/packages/served-hono.ts", "--env", "SECRET=a long secret for the cookies",
		"--trust-proxy", "127.0.0.1", "--grace", "100ms", "--access-log", "/dev/stderr")
	v := s.visitor(s.address())
	v.sees(200, `{"id":"é 7","q":"a b"}`)(v.get("/api/users/%C3%A9%207?q=a+b"))
	v.sees(404, "404 Not Found")(v.get("/absent"))
	v.sees(401, "who are you?")(v.get("/me"))
	v.sees(200, "<p>Hello, Ann &lt;Smith&gt;</p>")(v.post("/login", "Ann <Smith>", ""))
	v.sees(200, "é.bin"+binaryContent)(v.upload(binaryContent))
	v.sees(200, "ann")(v.get("/token"))
	v.sees(200, "one two")(v.get("/stream"))
	v.sees(504, "Gateway Timeout")(v.get("/slow"))
	v.sees(200, "")(v.client.Head(v.site + "/me"))
	v.sees(500, "Internal Server Error")(v.get("/broken"))
	s.hear("on purpose")

	tagged, err := v.get("/api/users/1")
	v.sees(200, "{")(tagged, err)
	again, err := http.NewRequest(http.MethodGet, v.site+"/api/users/1", nil)
	s.check(err)
	again.Header.Set("If-None-Match", tagged.Header.Get("Etag"))
	v.sees(304, "")(v.client.Do(again))

	var crowd sync.WaitGroup
	for range 20 { // more than a handler's workers
		crowd.Go(func() { v.sees(200, "20")(v.get("/meet")) })
	}
	crowd.Wait()
	v.sees(200, "ann")(v.get("/token/RS256"))
	v.sees(200, "ann")(v.get("/token/ES256"))
	squeezed, err := v.get("/squeezed")
	v.sees(200, strings.Repeat("again ", 1000))(squeezed, err)
	if !squeezed.Uncompressed {
		t.Error("the body was not compressed")
	}

	proxied, err := http.NewRequest(http.MethodPost, v.site+"/items", nil)
	s.check(err)
	proxied.Host, proxied.Header = "shop.example", http.Header{"Origin": {"https://shop.example"}, "X-Forwarded-For": {"192.0.2.7"}}
	v.sees(403, "")(v.client.Do(proxied))
	proxied.Header.Set("X-Forwarded-Proto", "https")
	v.sees(200, "1 https://shop.example/items")(v.client.Do(proxied))
	s.hear(`^192\.0\.2\.7 .*"POST /items HTTP/1.1" 200`)

	listen := func() io.Closer {
		events, err := v.get("/events")
		s.check(err)
		if line, err := bufio.NewReader(events.Body).ReadString('\n'); line != "data: 1\n" {
			t.Errorf("got %q, %v", line, err)
		}
		return events.Body
	}
	listen().Close()
	s.hear(`"GET /events HTTP/1.1" 200`)
	defer listen().Close() // an endless stream does not keep the server from stopping
	s.check(s.Process.Signal(syscall.SIGTERM))
	s.check(s.Wait())
}
