package httpd

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
)

func TestOnlyTrustedProxiesAreBelieved(t *testing.T) {
	const local = "127.0.0.1,10.0.0.0/8"
	for _, c := range []struct{ trusted, headers, want string }{
		{"", "X-Forwarded-For: 192.0.2.1|X-Forwarded-Proto: https|X-Forwarded-Host: a", "127.0.0.1 false h"},
		{"10.0.0.1", "Forwarded: for=192.0.2.1;proto=https", "127.0.0.1 false h"},
		{local, "", "127.0.0.1 false h"},
		{local, "X-Forwarded-For: 192.0.2.1|X-Forwarded-Proto: HTTPS|X-Forwarded-Host: a:8443", "192.0.2.1 true a:8443"},
		{local, "X-Forwarded-For: 10.9.9.9, 192.0.2.1:77|X-Forwarded-For: 10.0.0.1|X-Forwarded-Proto: https", "192.0.2.1 true h"},
		{local, "X-Forwarded-For: 198.51.100.1, 192.0.2.1|X-Forwarded-Proto: https, http", "192.0.2.1 false h"},
		{local, "X-Forwarded-For: 192.0.2.1, nonsense", "127.0.0.1 false h"},
		{local, `Forwarded: For="[2001:db8::1]:4711";Proto=https;host="a:1", for=10.0.0.1;proto=http`, "2001:db8::1 true a:1"},
		{local, `Forwarded: for=198.51.100.1;x=", for=192.0.2.1`, "192.0.2.1 false h"},
		{local, "Forwarded: for=192.0.2.1, for=unknown;proto=https", "127.0.0.1 true h"},
		{local, "Forwarded: for=192.0.2.1;proto=https|X-Forwarded-For: 192.0.2.1", "192.0.2.1 true h"},
		{local, "Forwarded: for=198.51.100.1|X-Forwarded-For: 192.0.2.1", "Bad Request: Forwarded and X-Forwarded-For name different"},
		{local, "X-Forwarded-Host: a/b", "Bad Request: the forwarded host"},
	} {
		config := Defaults()
		config.NewHandler = Shared(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			host, _, _ := net.SplitHostPort(r.RemoteAddr)
			fmt.Fprint(w, host, " ", r.TLS != nil, " ", r.Host)
		}))
		if err := config.Proxies.Set(c.trusted); err != nil && c.trusted != "" {
			t.Fatal(err)
		}
		if got := askOnce(t, config, c.headers); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.headers, got, c.want)
		}
	}
}

// askOnce starts a server for one request, whose headers have | between them, and gives the body of the answer.
func askOnce(t *testing.T, config Config, headers string) string {
	server, err := Listen("127.0.0.1:0", config)
	if err != nil {
		t.Fatal(err)
	}
	done := make(chan error)
	go func() { done <- server.Serve() }()
	defer func() { server.Abort(); <-done }()
	conn, err := net.Dial("tcp", server.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	fmt.Fprint(conn, strings.ReplaceAll("GET / HTTP/1.1|Host: h|Connection: close|"+headers+"||", "|", "\r\n"))
	answer, _ := io.ReadAll(conn)
	_, body, _ := strings.Cut(string(answer), "\r\n\r\n")
	return body
}
