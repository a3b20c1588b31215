package taskfile

import (
	"context"
)

// Header is one line of a message's head. A name may occur several times.
type Header struct{ Name, Value string }

// HTTPRequest is a standard Request with its whole body. The URL is absolute.
type HTTPRequest struct {
	Method, URL string
	Headers     []Header
	Body        []byte
}

// HTTPResponse is a standard Response with its whole body.
type HTTPResponse struct {
	Status     int
	StatusText string
	Headers    []Header
	Body       []byte
}

// Fetch is the network behind the fetch of a real run. It makes one exchange, and follows no redirect.
// ctx ends when the program gives the request up. The program sees an error as the cause of a TypeError.
type Fetch func(ctx context.Context, request *HTTPRequest) (*HTTPResponse, error)
