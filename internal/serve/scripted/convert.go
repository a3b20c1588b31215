package scripted

import (
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/hocket-dev/hocket/internal/taskfile/module"
)

var (
	// Unless the handler says otherwise, no browser takes its text for a page.
	plainText  = []string{"text/plain; charset=utf-8"}
	plainBytes = []string{"application/octet-stream"}
)

func convertRequest(request *http.Request) *module.Request {
	converted := &module.Request{Method: request.Method, Path: request.URL.Path, Query: parseQuery(request.URL.RawQuery)}
	if request.Host != "" {
		converted.Headers = append(converted.Headers, module.Field{Name: "host", Value: request.Host})
	}
	if len(request.Header) > 0 {
		for _, name := range slices.Sorted(maps.Keys(request.Header)) {
			separator := ", "
			if name == "Cookie" {
				separator = "; "
			}
			converted.Headers = append(converted.Headers, module.Field{Name: strings.ToLower(name), Value: strings.Join(request.Header[name], separator)})
		}
	}
	if request.ContentLength != 0 {
		var body strings.Builder
		_, _ = io.Copy(&body, request.Body) // it is in memory
		converted.Body = body.String()
	}
	return converted
}

// parseQuery keeps the order, and as browsers do, keeps a part that it cannot decode.
func parseQuery(query string) (fields []module.Field) {
	for pair := range strings.SplitSeq(query, "&") {
		if pair != "" {
			name, value, _ := strings.Cut(pair, "=")
			fields = append(fields, module.Field{Name: unescape(name), Value: unescape(value)})
		}
	}
	return fields
}

func unescape(text string) string {
	if decoded, err := url.QueryUnescape(text); err == nil {
		return decoded
	}
	return strings.ReplaceAll(text, "+", " ")
}

// writeResponse sends the response at once if the worker stays busy with tasks that the handler
// started. It then ends the connection, on which another request would have to wait for them.
func writeResponse(writer http.ResponseWriter, response module.Response, busy bool) {
	header := writer.Header()
	for _, field := range response.Headers {
		header.Add(field.Name, field.Value)
	}
	delete(header, "Content-Length") // a string's length in JavaScript is not its number of bytes
	if header["Content-Type"] == nil && len(response.Body) > 0 {
		header["Content-Type"] = plainText
		if response.Binary {
			header["Content-Type"] = plainBytes
		}
	}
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
