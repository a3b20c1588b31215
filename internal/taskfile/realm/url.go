package realm

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja"
	"golang.org/x/text/unicode/norm"
)

// webURL is an address as the URL standard has it. net/url follows RFC 3986, and so refuses or
// spells differently much that browsers and Node take. Each part is as its property gives it.
type webURL struct {
	protocol, username, password, hostname, port, pathname string
	// slashes is "//" if there is a host. search and hash keep a lone "?" or "#".
	slashes, search, hash string
}

var defaultPorts = map[string]string{"http:": "80", "https:": "443", "ws:": "80", "wss:": "443", "ftp:": "21", "file:": ""}

func (u *webURL) special() bool {
	_, is := defaultPorts[u.protocol]
	return is
}

// opaque is true of addresses such as mailto:ana.
func (u *webURL) opaque() bool { return u.slashes == "" && !strings.HasPrefix(u.pathname, "/") }

// What each part escapes, besides controls and all that is not ASCII.
const (
	inFragment = " \"<>`"
	inQuery    = " \"#<>"
	inPath     = inQuery + "?`{}"
	inUserinfo = inPath + `/:;=@[\]^|`
	inForm     = inUserinfo + "$%&+,!'()~"
)

func escape(text, also string) string {
	var escaped []byte
	for _, c := range []byte(text) {
		if c < ' ' || c > '~' || strings.IndexByte(also, c) >= 0 {
			escaped = fmt.Appendf(escaped, "%%%02X", c)
		} else {
			escaped = append(escaped, c)
		}
	}
	return string(escaped)
}

// unescape leaves a % that no two digits follow.
func unescape(text string) string {
	plain := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '%' && i+2 < len(text) {
			if code, err := strconv.ParseUint(text[i+1:i+3], 16, 8); err == nil {
				c, i = byte(code), i+2
			}
		}
		plain = append(plain, c)
	}
	text, _ = encodings["utf-8"].NewDecoder().String(string(plain))
	return text
}

var (
	schemePattern = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*:`)
	lineBreaks    = strings.NewReplacer("\t", "", "\n", "", "\r", "")
)

// cutBefore leaves the separator on the second part.
func cutBefore(text, separators string) (before, after string) {
	if i := strings.IndexAny(text, separators); i >= 0 {
		return text[:i], text[i:]
	}
	return text, ""
}

// parseURL gives nil for what is no address. base may be nil.
func parseURL(text string, base *webURL) *webURL {
	text = lineBreaks.Replace(strings.TrimFunc(text, func(c rune) bool { return c <= ' ' }))
	u := &webURL{protocol: strings.ToLower(schemePattern.FindString(text))}
	text, hash := cutBefore(text[len(u.protocol):], "#")
	text, search := cutBefore(text, "?")
	relative := base != nil && (u.protocol == "" || u.special() && u.protocol == base.protocol)
	if relative {
		u.protocol = base.protocol
	}
	if u.special() {
		text, search = strings.ReplaceAll(text, `\`, "/"), strings.ReplaceAll(search, "'", "%27")
	}
	switch hasHost := strings.HasPrefix(text, "//"); {
	case u.protocol == "" || relative && base.opaque() && (text+search != "" || hash == ""):
		return nil
	case relative && !hasHost:
		*u = *base
		if text == "" && search == "" {
			search = base.search
		} else if strings.HasPrefix(text, "/") {
			u.setPath(text)
		} else if text != "" {
			u.setPath(base.pathname[:strings.LastIndex(base.pathname, "/")+1] + text)
		}
	case hasHost || u.special() && u.protocol != "file:":
		text = strings.TrimPrefix(text, "//")
		if u.special() && u.protocol != "file:" {
			text = strings.TrimLeft(text, "/")
		}
		authority, path := cutBefore(text, "/")
		if !u.setAuthority(authority) {
			return nil
		}
		u.setPath(path)
	case u.special():
		u.slashes = "//"
		u.setPath(text)
	case strings.HasPrefix(text, "/"):
		u.setPath(text)
	default:
		u.pathname = escape(text, "")
	}
	u.search, u.hash = escape(search, inQuery), escape(hash, inFragment)
	return u
}

func (u *webURL) setPath(path string) {
	if path == "" && !u.special() {
		return
	}
	var kept []string
	segments := strings.Split(strings.TrimPrefix(path, "/"), "/")
	for i, segment := range segments {
		dots := strings.ReplaceAll(strings.ToLower(segment), "%2e", ".")
		if dots == ".." && len(kept) > 0 {
			kept = kept[:len(kept)-1]
		}
		if dots != "." && dots != ".." {
			kept = append(kept, escape(segment, inPath))
		} else if i == len(segments)-1 {
			kept = append(kept, "")
		}
	}
	u.pathname = "/" + strings.Join(kept, "/")
}

func (u *webURL) setAuthority(authority string) (ok bool) {
	host := authority[strings.LastIndex(authority, "@")+1:]
	username, password, _ := strings.Cut(strings.TrimSuffix(authority[:len(authority)-len(host)], "@"), ":")
	u.slashes, u.username, u.password = "//", escape(username, inUserinfo), escape(password, inUserinfo)
	if colon := strings.LastIndex(host, ":"); colon > strings.LastIndex(host, "]") {
		if port, err := strconv.ParseUint(host[colon+1:], 10, 16); err != nil && colon < len(host)-1 {
			return false
		} else if err == nil && fmt.Sprint(port) != defaultPorts[u.protocol] {
			u.port = fmt.Sprint(port)
		}
		host = host[:colon]
	}
	if u.protocol == "file:" && host != authority || host == "" {
		return authority == "" && defaultPorts[u.protocol] == ""
	}
	u.hostname = parseHost(host, u.special())
	if u.protocol == "file:" && u.hostname == "localhost" {
		u.hostname = ""
		return true
	}
	return u.hostname != ""
}

var endsInNumber = regexp.MustCompile(`(^|\.)(\d+|0x[\da-f]*)\.?$`)

// parseHost gives "" for what is no host.
func parseHost(host string, special bool) string {
	const forbidden = "\x00 #/:<>?@[\\]^|"
	if inner, ok := strings.CutPrefix(host, "["); ok {
		address, err := netip.ParseAddr(strings.TrimSuffix(inner, "]"))
		if err != nil || !address.Is6() || address.Zone() != "" || !strings.HasSuffix(inner, "]") {
			return ""
		} else if b := address.As16(); address.Is4In6() {
			return fmt.Sprintf("[::ffff:%x:%x]", int(b[12])<<8|int(b[13]), int(b[14])<<8|int(b[15]))
		}
		return "[" + address.String() + "]"
	}
	if special {
		host = strings.ToLower(norm.NFKC.String(strings.ReplaceAll(unescape(host), "。", ".")))
	}
	switch {
	case strings.ContainsAny(host, forbidden):
		return ""
	case !special:
		return escape(host, "")
	case strings.ContainsFunc(host, func(c rune) bool { return c < ' ' || c == '%' || c == 0x7f || c == '\ufffd' }):
		return ""
	case endsInNumber.MatchString(host):
		return parseIPv4(strings.Split(strings.TrimSuffix(host, "."), "."))
	}
	labels := strings.Split(host, ".")
	for i, label := range labels {
		if runes := []rune(label); len(runes) > 255 && len(runes) < len(label) {
			return "" // no name is that long, and the encoding takes quadratic time
		} else if len(runes) < len(label) {
			labels[i] = "xn--" + punycode(runes)
		}
	}
	return strings.Join(labels, ".")
}

// parseIPv4 also reads the old forms, such as 0x7f.1.
func parseIPv4(parts []string) string {
	var address uint64
	for i, part := range parts {
		bits := 8
		if i == len(parts)-1 {
			bits = 32 - 8*i
		}
		n, err := strconv.ParseUint(part, 0, 64)
		if err != nil && part != "0x" || len(parts) > 4 || n>>bits > 0 || strings.ContainsAny(part, "_o") {
			return ""
		}
		address = address<<bits | n
	}
	return fmt.Sprintf("%d.%d.%d.%d", address>>24, byte(address>>16), byte(address>>8), byte(address))
}

// punycode is the encoding of RFC 3492. The library that has it would bring its tables into the page.
func punycode(label []rune) string {
	const digits = "abcdefghijklmnopqrstuvwxyz0123456789"
	text := []byte(string(slices.DeleteFunc(slices.Clone(label), func(c rune) bool { return c >= 0x80 })))
	done, last, delta, bias, damping := len(text), rune(0x80), 0, 72, 700
	if done > 0 {
		text = append(text, '-')
	}
	for _, next := range slices.Compact(slices.Sorted(slices.Values(label))) {
		if next < last {
			continue
		}
		delta += int(next-last) * (done + 1)
		for _, c := range label {
			if c < next {
				delta++
			} else if c == next {
				rest := delta
				for k := 36; rest >= min(max(k-bias, 1), 26); k += 36 {
					least := min(max(k-bias, 1), 26)
					text, rest = append(text, digits[least+(rest-least)%(36-least)]), (rest-least)/(36-least)
				}
				text, done, delta = append(text, digits[rest]), done+1, delta/damping
				for delta, bias = delta+delta/done, 0; delta > 455; bias += 36 {
					delta /= 35
				}
				bias, delta, damping = bias+36*delta/(delta+38), 0, 2
			}
		}
		delta, last = delta+1, next+1
	}
	return string(text)
}

func (r *Runtime) parseURL(c Call) goja.Value {
	var base *webURL
	if text := c.Argument(1, "base"); text.Given() {
		base = parseURL(text.Text(), nil)
		if base == nil {
			return nil
		}
	}
	u := parseURL(c.Argument(0, "input").Text(), base)
	if u == nil {
		return nil
	}
	return r.Object("protocol", u.protocol, "slashes", u.slashes, "username", u.username, "password", u.password,
		"hostname", u.hostname, "port", u.port, "pathname", u.pathname, "search", u.search, "hash", u.hash)
}

func (r *Runtime) escapeField(c Call) goja.Value {
	return r.Value(strings.ReplaceAll(escape(c.arguments[0].String(), inForm[1:]), " ", "+"))
}

func (r *Runtime) parseQuery(c Call) goja.Value {
	var fields []any
	for field := range strings.SplitSeq(strings.ReplaceAll(c.arguments[0].String(), "+", " "), "&") {
		if name, value, _ := strings.Cut(field, "="); field != "" {
			fields = append(fields, r.VM.NewArray(unescape(name), unescape(value)))
		}
	}
	return r.VM.NewArray(fields...)
}
