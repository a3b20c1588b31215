package scripted

import (
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/module"
)

var (
	// Unless the handler says otherwise, no browser takes its text for a page.
	plainText  = []string{"text/plain; charset=utf-8"}
	plainBytes = []string{"application/octet-stream"}
)

func convertRequest(request *http.Request, converted *module.Request) {
	*converted = module.Request{Method: request.Method, Target: request.RequestURI, Path: request.URL.Path, Secure: request.TLS != nil}
	if request.URL.IsAbs() {
		converted.Target = request.URL.RequestURI()
	}
	converted.Address, _, _ = net.SplitHostPort(request.RemoteAddr) // the server has written it
	if request.Host != "" {
		converted.Headers = append(converted.Headers, taskfile.Header{Name: "host", Value: request.Host})
	}
	if len(request.Header) > 0 {
		for _, name := range slices.Sorted(maps.Keys(request.Header)) {
			separator := ", "
			if name == "Cookie" {
				separator = "; "
			}
			converted.Headers = append(converted.Headers, taskfile.Header{Name: strings.ToLower(name), Value: strings.Join(request.Header[name], separator)})
		}
	}
	if request.ContentLength > 0 {
		converted.Body = make([]byte, request.ContentLength)
		_, _ = io.ReadFull(request.Body, converted.Body) // it is in memory
	}
}

func setHeaders(header http.Header, response *module.Response, hasBody bool) {
	for _, field := range response.Headers {
		header.Add(field.Name, field.Value)
	}
	delete(header, "Content-Length") // a string's length in JavaScript is not its number of bytes
	if header["Content-Type"] == nil && hasBody {
		header["Content-Type"] = plainText
		if response.Binary {
			header["Content-Type"] = plainBytes
		}
	}
}

// writeResponse sends the response at once if the worker stays busy with tasks that the handler
// started. It then ends the connection, on which another request would have to wait for them.
func writeResponse(writer http.ResponseWriter, response *module.Response, busy bool) {
	header := writer.Header()
	setHeaders(header, response, len(response.Body) > 0)
	if busy || len(response.Body) > 1<<10 { // the server measures a small body itself
		header.Set("Content-Length", strconv.Itoa(len(response.Body)))
	}
	if busy {
		header.Set("Connection", "close")
	}
	writer.WriteHeader(response.Status)
	_, _ = writer.Write(response.Body) // a client that has left needs no answer
	if busy {
		_ = http.NewResponseController(writer).Flush()
	}
}
