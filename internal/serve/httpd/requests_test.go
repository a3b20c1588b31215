package httpd

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
)

type requestCase struct {
	name, request string
	status        int
	echoed        string
}

const chunked = "Transfer-Encoding: chunked"

func withHeaders(lines string) string { return "GET / HTTP/1.1\r\nHost: h\r\n" + lines + "\r\n\r\n" }

var acceptedRequests = []requestCase{
	{"plain", get("/a/b?c=d"), 200, "GET h /a/b?c=d []  []"},
	{"escaped path", get("/a%20b/%C3%A9?%zz"), 200, "GET h /a b/é?%zz []  []"},
	{"absolute form", get("http://other:1/p?q"), 200, "GET other:1 /p?q []  []"},
	{"unknown method", "PURGE / HTTP/1.1\r\nHost: h\r\n\r\n", 200, "PURGE h /? []  []"},
	{"later minor version", "GET / HTTP/1.2\r\nHost: h\r\n\r\n", 200, "GET h /? []  []"},
	{"HTTP/1.0 without Host", "GET / HTTP/1.0\r\n\r\n", 200, "GET  /? []  []"},
	{"bare line feeds", "GET / HTTP/1.1\nHost: h\nX: 1\n\n", 200, "GET h /? [1]  []"},
	{"blank line first", "\r\n" + get("/"), 200, "GET h /? []  []"},
	{"repeated header, any case", withHeaders("x:  1 \t\r\nY: y\r\nX:é"), 200, "GET h /? [1 é]  []"},
	{"longest request line", get("/" + strings.Repeat("a", maxRequestLine-16)), 200, "GET h /" + strings.Repeat("a", maxRequestLine-16) + "? []  []"},
	{"big header", withHeaders("Cookie: " + strings.Repeat("a", 30_000)), 200, "GET h /? []  []"},
	{"length", post("Content-Length: 005", "hello"), 200, "POST h /? [] hello []"},
	{"zero length", post("Content-Length: 0", ""), 200, "POST h /? []  []"},
	{"chunks", post("transfer-encoding: CHUNKED", "2\r\nhe\r\n00A;x=\"y\"\r\nllo, world\r\n0\r\n\r\n"), 200, "POST h /? [] hello, world []"},
	{"blank before a chunk extension", post(chunked, "2 ;x\r\nhi\r\n0\r\n\r\n"), 200, "POST h /? [] hi []"},
	{"trailers stay apart from headers", post(chunked, "2\r\nhi\r\n0\r\nX: 1\r\n\r\n"), 200, "POST h /? [] hi [1]"},
}

var refusedRequests = []requestCase{
	{name: "no Host", request: "GET / HTTP/1.1\r\n\r\n", status: 400},
	{name: "two Hosts", request: withHeaders("Host: h"), status: 400},
	{name: "invalid Host", request: "GET / HTTP/1.1\r\nHost: a/b\r\n\r\n", status: 400},
	{name: "blank before colon", request: "GET / HTTP/1.1\r\nHost : h\r\n\r\n", status: 400},
	{name: "folded header", request: withHeaders("X: 1\r\n 2"), status: 400},
	{name: "header without colon", request: withHeaders("X"), status: 400},
	{name: "header without name", request: withHeaders(": 1"), status: 400},
	{name: "bare CR in a header", request: withHeaders("X: 1\r2"), status: 400},
	{name: "NUL in a header", request: withHeaders("X: 1\x002"), status: 400},
	{name: "no version", request: "GET /\r\n\r\n", status: 400},
	{name: "lower-case version", request: "GET / http/1.1\r\nHost: h\r\n\r\n", status: 400},
	{name: "two blanks", request: get(" /"), status: 400},
	{name: "relative target", request: get("a"), status: 400},
	{name: "bad escape", request: get("/%zz"), status: 400},
	{name: "other scheme", request: get("ftp://h/"), status: 400},
	{name: "GET *", request: get("*"), status: 400},
	{name: "TLS handshake", request: "\x16\x03\x01\x02\x00\x01\r\n", status: 400},
	{name: "HTTP/9.9", request: "GET / HTTP/9.9\r\nHost: h\r\n\r\n", status: 505},
	{name: "CONNECT", request: "CONNECT h:1 HTTP/1.1\r\nHost: h:1\r\n\r\n", status: 501},
	{name: "length and chunks", request: post("Content-Length: 5\r\n"+chunked, "0\r\n\r\n"), status: 400},
	{name: "two lengths", request: post("Content-Length: 1\r\nContent-Length: 2", "ab"), status: 400},
	{name: "the same length twice", request: post("Content-Length: 1\r\nContent-Length: 1", "a"), status: 400},
	{name: "list of lengths", request: post("Content-Length: 1, 1", "a"), status: 400},
	{name: "signed length", request: post("Content-Length: +1", "a"), status: 400},
	{name: "empty length", request: post("Content-Length:", ""), status: 400},
	{name: "chunks in HTTP/1.0", request: "POST / HTTP/1.0\r\n" + chunked + "\r\n\r\n0\r\n\r\n", status: 400},
	{name: "chunked not last", request: post(chunked+", gzip", "0\r\n\r\n"), status: 400},
	{name: "chunked twice", request: post(chunked+"\r\n"+chunked, "0\r\n\r\n"), status: 400},
	{name: "chunked with a Kelvin sign", request: post("Transfer-Encoding: chun\u212aed", "0\r\n\r\n"), status: 400},
	{name: "unknown coding", request: post("Transfer-Encoding: gzip, chunked", "0\r\n\r\n"), status: 501},
	{name: "chunk size with a prefix", request: post(chunked, "0x1\r\na\r\n0\r\n\r\n"), status: 400},
	{name: "chunk size with a bare LF", request: post(chunked, "1\na\r\n0\r\n\r\n"), status: 400},
	{name: "chunk longer than its size", request: post(chunked, "1\r\nab\r\n0\r\n\r\n"), status: 400},
	{name: "trailer with a bare LF", request: post(chunked, "0\r\nX: 1\n\r\n"), status: 400},
	{name: "endless chunk extension", request: post(chunked, "1;"+strings.Repeat("a", 2*maxChunkLine)), status: 400},
	{name: "odd expectation", request: withHeaders("Expect: miracles"), status: 417},
	{name: "long request line", request: get("/" + strings.Repeat("a", maxRequestLine-15)), status: 414},
	{name: "long headers", request: withHeaders("X: " + strings.Repeat("a", maxHeaderBytes)), status: 431},
	{name: "many headers", request: withHeaders(strings.Repeat("X: 1\r\n", maxFields) + "X: 1"), status: 431},
	{name: "long body", request: post("Content-Length: 10485761", ""), status: 413},
	{name: "length past 64 bits", request: post("Content-Length: 18446744073709551617", ""), status: 413},
	{name: "long chunk", request: post(chunked, "A00001\r\n"), status: 413},
}

// netHTTPDiffers lists each deliberate difference: the status that net/http gives instead.
var netHTTPDiffers = map[string]int{
	// RFC 9112 allows these.
	"blank line first":               400,
	"blank before a chunk extension": 400,
	// A proxy in front might frame these in another way.
	"folded header":         200,
	"length and chunks":     200,
	"the same length twice": 200,
	"chunks in HTTP/1.0":    200,
	// Here the length is unknown, for which RFC 9112 asks 400.
	"chunked not last":           501,
	"chunked twice":              501,
	"chunked with a Kelvin sign": 501,
	// These are not for an origin server.
	"other scheme": 200,
	"GET *":        200,
	"CONNECT":      200,
	// net/http has one limit, of 1 MB, and leaves bodies to the handler.
	"long request line":   200,
	"long headers":        200,
	"many headers":        200,
	"long body":           400,
	"length past 64 bits": 400,
	"long chunk":          400,
}

func TestValidRequestsReachTheHandler(t *testing.T) {
	eachModel(t, func(t *testing.T, config Config) {
		s := start(t, config, echo)
		for _, c := range acceptedRequests {
			t.Log(c.name)
			s.dial().send(c.request).expect(c.status, c.echoed)
		}
	})
}

func TestInvalidRequestsAreRefusedAndEndTheConnection(t *testing.T) {
	eachModel(t, func(t *testing.T, config Config) {
		s := start(t, config, func(http.ResponseWriter, *http.Request) { t.Error("the handler was called") })
		for _, c := range refusedRequests {
			t.Log(c.name)
			client := s.dial().send(c.request + get("/smuggled"))
			client.expect(c.status, "")
			client.expectClosed()
		}
	})
}

func TestLimitsAreEnforcedBeforeTheRestArrives(t *testing.T) {
	eachModel(t, func(t *testing.T, config Config) {
		config.MaxBody = 10
		s := start(t, config, echo)
		s.dial().send("GET /"+strings.Repeat("a", maxRequestLine)).expect(414, "")
		s.dial().send("GET / HTTP/1.1\r\nX: "+strings.Repeat("a", maxHeaderBytes)).expect(431, "")
		s.dial().send(post("Content-Length: 11\r\nExpect: 100-continue", "")).expect(413, "")
		s.dial().send(post(chunked, "6\r\n123456\r\n5\r\n")).expect(413, "")
		s.dial().send(post("Content-Length: 10", "0123456789")).expect(200, "POST h /? [] 0123456789 []")
		s.dial().send("\x16").expect(400, "")
	})
}

func TestNetHTTPAgreesButForTheListedDifferences(t *testing.T) {
	oracle := httptest.NewServer(http.HandlerFunc(echo))
	defer oracle.Close()
	for _, c := range slices.Concat(acceptedRequests, refusedRequests) {
		client := dial(t, oracle.Listener.Addr().String()).send(c.request)
		_ = client.CloseWrite() // it may have been refused already
		response, body := client.receive()
		status, differs := netHTTPDiffers[c.name]
		if !differs {
			status = c.status
		}
		if response.StatusCode != status || !differs && status == http.StatusOK && body != c.echoed {
			t.Errorf("%s: net/http gives %d %.80q, want %d %.80q", c.name, response.StatusCode, body, status, c.echoed)
		}
	}
}

func TestARequestMayBeCutAtAnyByte(t *testing.T) {
	for _, c := range slices.Concat(acceptedRequests, refusedRequests) {
		if got := parseInPieces([]byte(c.request), 1); got.status != c.status {
			t.Errorf("%s: byte by byte gives %d, want %d", c.name, got.status, c.status)
		}
	}
	request := post(chunked, "2\r\nhi\r\n0\r\nX: 1\r\n\r\n")
	eachModel(t, func(t *testing.T, config Config) {
		client := start(t, config, sayPath).dial()
		// The answer to the whole request shows that the piece sent with it has been read alone.
		for cut := range len(request) {
			client.send(get("/first")+request[:cut]).expect(200, "/first")
			client.send(request[cut:]).expect(200, "/")
		}
	})
}
