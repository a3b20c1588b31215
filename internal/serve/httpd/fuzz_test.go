package httpd

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

type parsed struct {
	message
	content []byte
	status  int // 0 while unfinished, 200 when whole
	used    int
}

// parseInPieces feeds input as a connection would, so many bytes at a time.
func parseInPieces(input []byte, piece int) parsed {
	p, used := parser{maxBody: 1 << 10}, 0
	for end := 0; end < len(input); {
		end = min(end+piece, len(input))
		n, problem := p.feed(input[used:end])
		used += n
		if problem != nil {
			return parsed{status: problem.status}
		}
		if p.stage == complete {
			content := bytes.Join(p.body.blocks, nil)
			p.body = body{} // its blocks depend on the cuts
			return parsed{p.message, content, http.StatusOK, used}
		}
	}
	return parsed{}
}

// FuzzParser holds two properties. Where the input is cut changes nothing. And net/http, if it
// takes the request at all, sees the same one and ends it at the same byte.
func FuzzParser(f *testing.F) {
	for _, c := range slices.Concat(acceptedRequests, refusedRequests) {
		if len(c.request) < 1000 {
			f.Add([]byte(c.request), uint8(0))
		}
	}
	f.Fuzz(func(t *testing.T, input []byte, piece uint8) {
		whole := parseInPieces(input, len(input))
		if cut := parseInPieces(input, int(piece)+1); !reflect.DeepEqual(whole, cut) {
			t.Fatalf("whole: %+v\nin pieces: %+v", whole, cut)
		}
		if whole.status == http.StatusOK {
			compareWithOracle(t, whole, input)
		}
	})
}

// RFC 9112 allows a blank before a chunk's extension, and net/http does not.
var blankBeforeExtension = regexp.MustCompile(`\n[[:xdigit:]]+[ \t]+;`)

func compareWithOracle(t *testing.T, got parsed, input []byte) {
	// net/http skips blank lines in its server, not in ReadRequest.
	reader := bufio.NewReaderSize(bytes.NewReader(bytes.TrimLeft(input, "\r\n")), 2*maxHeaderBytes)
	want, err := http.ReadRequest(reader)
	if err != nil {
		if strings.Contains(err.Error(), "bad trailer key") { // it also judges what Trailer announces
			return
		}
		t.Fatalf("accepted what net/http refuses: %v", err)
	}
	body, err := io.ReadAll(want.Body)
	if err != nil && blankBeforeExtension.Match(input) {
		return
	} else if err != nil {
		t.Fatalf("accepted a body that net/http refuses: %v", err)
	}
	rest, _ := io.ReadAll(reader)
	if want.URL.Path == "" {
		want.URL.Path = "/"
	}
	if got.method != want.Method || got.url != *want.URL || got.host != want.Host || got.keepAlive == want.Close ||
		!bytes.Equal(got.content, body) || got.used != len(input)-len(rest) {
		t.Fatalf("got %+v\nnet/http: %+v with body %q, and %d bytes left", got, want, body, len(rest))
	}
}
