package host

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/hocket-dev/hocket/internal/taskfile"
)

// maxFetched bounds a body, after it is decompressed.
const maxFetched = 64 << 20

var errFetchedTooMuch = errors.New("the response is over 64 MiB")

// transport is shared by every host of the process, so that workers reuse each other's connections.
var transport = &http.Transport{
	Proxy:               http.ProxyFromEnvironment,
	DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
	TLSHandshakeTimeout: 10 * time.Second,
	ForceAttemptHTTP2:   true,
	MaxIdleConns:        100,
	MaxIdleConnsPerHost: 100,
	IdleConnTimeout:     4 * time.Second, // before most servers close theirs, which would fail a POST
}

// ownHeaders are the transport's. It decompresses a body only if it was the one to ask for that.
var ownHeaders = []string{"accept-encoding", "connection", "content-length", "keep-alive", "transfer-encoding", "upgrade"}

// fetch is a [taskfile.Fetch].
func fetch(ctx context.Context, from *taskfile.HTTPRequest) (*taskfile.HTTPResponse, error) {
	request, err := http.NewRequestWithContext(ctx, from.Method, from.URL, bytes.NewReader(from.Body))
	if err != nil {
		return nil, err
	}
	for _, header := range from.Headers { // a Host among them is not sent, as in Node
		if !slices.Contains(ownHeaders, header.Name) {
			request.Header.Add(header.Name, header.Value)
		}
	}
	for name, usual := range map[string]string{"Accept": "*/*", "User-Agent": "hocket"} {
		if request.Header[name] == nil {
			request.Header.Set(name, usual)
		}
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	_, reason, _ := strings.Cut(response.Status, " ")
	result := &taskfile.HTTPResponse{Status: response.StatusCode, StatusText: reason}
	for _, name := range slices.Sorted(maps.Keys(response.Header)) {
		for _, value := range response.Header[name] {
			result.Headers = append(result.Headers, taskfile.Header{Name: name, Value: value})
		}
	}
	result.Body, err = io.ReadAll(io.LimitReader(response.Body, maxFetched+1))
	if len(result.Body) > maxFetched {
		return nil, errFetchedTooMuch
	}
	return result, err
}
