package httpd

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
)

func (m *message) interpretRequestLine(line string) *refusal {
	method, rest, _ := strings.Cut(line, " ")
	target, proto, _ := strings.Cut(rest, " ")
	if !tokenBytes.spells(method) || !targetBytes.spells(target) || !isVersion(proto) {
		return malformed("the request line is malformed")
	}
	m.method, m.target, m.proto, m.http10 = method, target, proto, proto == "HTTP/1.0"
	switch {
	case !strings.HasPrefix(proto, "HTTP/1."):
		return &refusal{http.StatusHTTPVersionNotSupported, "this server speaks HTTP/1.1"}
	case method == http.MethodConnect:
		return &refusal{http.StatusNotImplemented, "this server is not a proxy"}
	case !m.parseTarget():
		return malformed("the request's target is malformed")
	}
	return nil
}

func isVersion(text string) bool {
	number, found := strings.CutPrefix(text, "HTTP/")
	return found && len(number) == 3 && digitBytes[number[0]] && number[1] == '.' && digitBytes[number[2]]
}

func (m *message) parseTarget() bool {
	path, query, asks := strings.Cut(m.target, "?")
	if m.target[0] == '/' && plainPathBytes.holds(path) {
		m.url.Path, m.url.RawQuery, m.url.ForceQuery = path, query, asks && query == ""
		return true
	}
	parsed, err := url.ParseRequestURI(m.target)
	if err != nil {
		return false
	}
	m.url = *parsed
	switch m.target[0] {
	case '/':
		return true
	case '*':
		return m.method == http.MethodOptions
	}
	if m.url.Path == "" {
		m.url.Path = "/"
	}
	return (parsed.Scheme == "http" || parsed.Scheme == "https") && hostBytes.spells(parsed.Host) && parsed.User == nil
}

// interpretHeaders settles the host, the life of the connection and the framing of the body.
func (p *parser) interpretHeaders() *refusal {
	var hosts, lengths int
	var length string
	var codings []string
	var closes, persists, oddExpectation bool
	for _, header := range p.headers {
		switch header.name {
		case "Host":
			p.host = header.value
			hosts++
		case "Content-Length":
			length = header.value
			lengths++
		case "Transfer-Encoding":
			codings = slices.AppendSeq(codings, elements(header.value))
		case "Connection":
			closes = closes || hasElement(header.value, "close")
			persists = persists || hasElement(header.value, "keep-alive")
		case "Expect":
			p.wantsContinue = !p.http10
			oddExpectation = oddExpectation || !isWord(header.value, "100-continue")
		}
	}
	switch {
	case hosts > 1 || hosts == 0 && !p.http10 || !hostBytes.holds(p.host):
		return malformed("a request needs one valid Host header")
	case lengths > 1 || lengths == 1 && (codings != nil || !digitBytes.spells(length)):
		return malformed("the length of the body is ambiguous")
	case oddExpectation:
		return &refusal{http.StatusExpectationFailed, "only 100-continue can be expected"}
	}
	if p.url.Host != "" {
		p.host = p.url.Host
	}
	p.keepAlive = !closes && (persists || !p.http10)
	switch {
	case codings != nil:
		return p.expectChunks(codings)
	case lengths == 1:
		return p.expectData(length, 10)
	}
	p.stage = complete
	return nil
}

func (p *parser) expectChunks(codings []string) *refusal {
	chunked := slices.IndexFunc(codings, func(coding string) bool { return isWord(coding, "chunked") })
	switch {
	case p.http10 || chunked != len(codings)-1 || slices.Contains(codings, ""):
		return malformed("the length of the body is ambiguous")
	case chunked > 0:
		return &refusal{http.StatusNotImplemented, "chunked is the only transfer coding"}
	}
	p.chunked, p.stage = true, inChunkLine
	return nil
}
