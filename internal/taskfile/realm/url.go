package realm

import (
	"iter"
	"net/url"
	"regexp"
	"strings"

	"github.com/dop251/goja"
	whatwg "github.com/nlnwa/whatwg-url/url"
)

// urlPart is a property of a URL. The parser follows the URL standard. net/url follows RFC 3986, and so
// refuses or spells differently much that browsers and Node take. The parser and its tables for
// international hosts add about 0.13 MB of gzip to a binary.
type urlPart struct {
	get func(*whatwg.Url) string
	set func(*whatwg.Url, string)
}

var urlParts = map[string]urlPart{
	"href":     {get: (*whatwg.Url).String},
	"protocol": {(*whatwg.Url).Protocol, (*whatwg.Url).SetProtocol},
	"username": {(*whatwg.Url).Username, (*whatwg.Url).SetUsername},
	"password": {(*whatwg.Url).Password, (*whatwg.Url).SetPassword},
	"host":     {(*whatwg.Url).Host, (*whatwg.Url).SetHost},
	"hostname": {(*whatwg.Url).Hostname, (*whatwg.Url).SetHostname},
	"port":     {(*whatwg.Url).Port, (*whatwg.Url).SetPort},
	"pathname": {(*whatwg.Url).Pathname, (*whatwg.Url).SetPathname},
	"search":   {(*whatwg.Url).Search, (*whatwg.Url).SetSearch},
	"hash":     {(*whatwg.Url).Hash, (*whatwg.Url).SetHash},
}

var urlClass = &Class[*whatwg.Url]{Name: "URL", Methods: map[string]func(*whatwg.Url, Call) goja.Value{
	"get": func(u *whatwg.Url, c Call) goja.Value {
		return c.Runtime.Value(urlParts[c.arguments[0].String()].get(u))
	},
	"set": func(u *whatwg.Url, c Call) goja.Value {
		part, value := c.arguments[0].String(), c.arguments[1].String()
		if !strings.HasPrefix(part, "host") || len(value) <= maxAuthority {
			urlParts[part].set(u, value)
		}
		return nil
	},
}}

// maxAuthority bounds a host together with its user and password, for which the parser takes quadratic time.
const maxAuthority = 8 << 10

var (
	authority  = regexp.MustCompile(`(?i)^[\x00- ]*(?:(?:https?|wss?|ftp):|(?:[a-z][a-z\d+.-]*:)?[/\\]{2})[/\\]*([^/?#]*)`)
	lineBreaks = strings.NewReplacer("\t", "", "\n", "", "\r", "") // the parser passes over them
)

func hasLongAuthority(text string) bool {
	if len(text) <= maxAuthority {
		return false
	}
	found := authority.FindStringSubmatch(lineBreaks.Replace(text))
	return found != nil && len(found[1]) > maxAuthority
}

// parseURL gives undefined for what is no address.
func (r *Runtime) parseURL(c Call) goja.Value {
	input, base, parse := c.Argument(0, "input").Text(), c.Argument(1, "base"), whatwg.Parse
	if hasLongAuthority(input) || hasLongAuthority(base.Or("").Text()) {
		return nil
	}
	if base.Given() {
		parsed, err := whatwg.Parse(base.Text())
		if err != nil {
			return nil
		}
		parse = parsed.Parse
	}
	parsed, err := parse(input)
	if err != nil {
		return nil
	}
	return urlClass.Wrap(r, parsed)
}

var escapedBytes = regexp.MustCompile(`(%[0-9A-Fa-f]{2})+`)

// FormFields decodes a query or a form in its order. As browsers do, it keeps a % that no two digits follow.
func FormFields(text string) iter.Seq2[string, string] {
	unescape := func(text string) string {
		if !strings.Contains(text, "%") {
			return text
		}
		return escapedBytes.ReplaceAllStringFunc(text, func(escaped string) string {
			raw, _ := url.PathUnescape(escaped)
			decoded, _ := encodings["utf-8"].NewDecoder().String(raw)
			return decoded
		})
	}
	return func(yield func(name, value string) bool) {
		for field := range strings.SplitSeq(strings.ReplaceAll(text, "+", " "), "&") {
			name, value, _ := strings.Cut(field, "=")
			if field != "" && !yield(unescape(name), unescape(value)) {
				return
			}
		}
	}
}

func (r *Runtime) parseQuery(c Call) goja.Value {
	var fields []any
	for name, value := range FormFields(c.arguments[0].String()) {
		fields = append(fields, r.VM.NewArray(name, value))
	}
	return r.VM.NewArray(fields...)
}
