package logfile

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// Row is one record of a log, taken apart.
type Row struct {
	// Line is the number of its first line, and Text the record without Docker's or syslog's wrapping.
	Line int
	Text string
	// Source is the container or the program that a prefix names.
	Source string

	// The first own fields are the record's, and the rest its wrapping's. One without a name has "".
	names, values []string
	own           int
	// The fields from first to last, exclusive, also go by their number, from 1.
	first, last int
	// nested says that a value may be a JSON object.
	nested bool
}

// splitter fills in the fields of a row from its text. It may remember earlier rows.
type splitter func(*Row) error

func (r *Row) add(name, value string) {
	r.names = append(r.names, name)
	r.values = append(r.values, value)
}

func (r *Row) addIfSet(name, value string) {
	if value != "" {
		r.add(name, value)
	}
}

func (r *Row) clone() *Row {
	copied := *r
	copied.names, copied.values = slices.Clone(r.names), slices.Clone(r.values)
	return &copied
}

// Lookup finds a field by its name, by its number, or as a.b within JSON.
func (r *Row) Lookup(name string) (value string, found bool) {
	if name == "" {
		return "", false
	}
	if i := slices.Index(r.names, name); i >= 0 {
		return r.values[i], true
	}
	if isDigits(name) {
		number, _ := strconv.Atoi(name)
		if number < 1 || number > r.last-r.first {
			return "", false
		}
		return r.values[r.first+number-1], true
	}
	outer, inner, dotted := strings.Cut(name, ".")
	if !dotted || !r.nested {
		return "", false
	}
	result := gjson.Get(r.Get(outer), strings.ReplaceAll(gjson.Escape(inner), `\.`, "."))
	return jsonText(result), result.Exists()
}

// Get gives a field, or "".
func (r *Row) Get(name string) string {
	value, _ := r.Lookup(name)
	return value
}

// Has reports whether the row has a field.
func (r *Row) Has(name string) bool {
	_, found := r.Lookup(name)
	return found
}

// First gives the first of some fields that is not empty, with its name.
func (r *Row) First(names []string) (name, value string) {
	for _, name := range names {
		if value := r.Get(name); value != "" {
			return name, value
		}
	}
	return "", ""
}

// Names lists the row's fields as a user names them.
func (r *Row) Names() (names []string) {
	for i, name := range r.names {
		switch {
		case name == "" && i >= r.first && i < r.last:
			names = append(names, strconv.Itoa(i-r.first+1))
		case r.nested && strings.HasPrefix(r.values[i], "{"):
			names = appendKeys(names, name+".", gjson.Parse(r.values[i]))
		default:
			names = append(names, name)
		}
	}
	return names
}

// synonyms has, for each field that all servers have, the names that they give it.
var synonyms = map[string][]string{
	"client": {"client", "remote_addr", "c-ip", "ClientHost", "request.remote_ip", "downstream_remote_address"},
	"method": {"method", "request_method", "cs-method", "RequestMethod", "request.method"},
	"path":   {"path", "request_uri", "uri", "cs-uri-stem", "cs-uri", "RequestPath", "request.uri"},
	"status": {"status", "sc-status", "DownstreamStatus", "response_code"},
	"bytes":  {"bytes", "body_bytes_sent", "bytes_sent", "sc-bytes", "DownstreamContentSize", "size"},
	"host":   {"host", "http_host", "server_name", "authority", "domain_name", "cs-host", "RequestHost", "request.host"},
	"upstream": {
		"upstream", "upstream_addr", "proxy_upstream_name", "upstream_host", "upstream_cluster", "backend", "server",
		"target", "target_group_arn", "router", "ServiceName", "ServiceAddr",
	},
}

// Common gives the client, method, path, status or bytes, whatever the server calls them.
func (r *Row) Common(name string) string {
	_, value := r.First(synonyms[name])
	if value != "" || name != "method" && name != "path" {
		return value
	}
	method, target, _ := strings.Cut(r.Get("request"), " ")
	if name == "method" {
		return method
	}
	target, _, _ = strings.Cut(target, " ")
	// Proxies log the whole URL.
	if _, address, absolute := strings.Cut(target, "://"); absolute && !strings.HasPrefix(target, "/") {
		_, path, _ := strings.Cut(address, "/")
		return "/" + path
	}
	return target
}

// Object gives a row as a JSON object, for a program that replays the log.
func (f *File) Object(row *Row) string {
	object := []byte{'{'}
	add := func(name, value string) {
		object = append(gjson.AppendJSONString(object, name), ':')
		object = append(gjson.AppendJSONString(object, value), ',')
	}
	if f.HTTP {
		for _, name := range []string{"client", "method", "path", "status", "bytes"} {
			add(name, row.Common(name))
		}
	}
	if text := strings.TrimSpace(row.Text); row.nested && row.own > 0 && text[0] == '{' {
		return string(object) + text[1:]
	}
	for i := 0; i < row.own && !f.HTTP; i++ {
		name := row.names[i]
		if name == "" {
			name = strconv.Itoa(i + 1)
		}
		add(name, row.values[i])
	}
	return strings.TrimSuffix(string(object), ",") + "}"
}

func isDigits(text string) bool {
	for i := range len(text) {
		if text[i]-'0' >= 10 {
			return false
		}
	}
	return text != ""
}

func startsWithDigit(text string) bool { return text != "" && text[0]-'0' < 10 }
