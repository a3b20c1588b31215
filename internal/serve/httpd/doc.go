// Package httpd is an HTTP/1.1 server on one-shot readiness events and the rules of core/pool.
//
// One loop waits for sockets and keeps the time-outs; a fixed number of workers run handlers. A
// request reaches its handler only when it is whole, and what a client cannot take at once is sent
// later, so a slow client holds memory, up to a budget, but no worker. A [Model] says who does the
// reading and the writing. All models drive the same connection state machine.
//
// Handlers are those of net/http, with these differences:
//   - The request, its header and its context belong to the worker and are reused. Keep none of
//     them after returning.
//   - The context ends when the handler is overdue, not when the client leaves: a client that has
//     closed its side may still be reading. [Departure] tells of that.
//   - The request's TLS is set, and empty, if a trusted proxy says that its client used HTTPS.
//   - The writer is an [net/http.Flusher] and an [io.ReaderFrom], which sends a file with sendfile.
//     It guesses no Content-Type, and has no informational responses, trailers or hijacking.
//   - A header that cannot be sent as it is fails the request with 500.
package httpd
