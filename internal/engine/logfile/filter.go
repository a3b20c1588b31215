package logfile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const shownValues = 5

// Filter keeps the rows that meet some conditions, in any number of files. The zero Filter keeps all.
type Filter struct {
	// Dropped counts the rows that it has not kept.
	Dropped    int
	conditions []*condition
}

// condition is all that was said about one field.
type condition struct {
	name            string
	wanted, refused []*regexp.Regexp
	// seen has the first few values that rows have had.
	seen []string
}

var conditionText = regexp.MustCompile(`^\s*([^=]+?)\s*(!?)=\s*(.*?)\s*$`)

// ParseFilter reads conditions such as path=/api/* and status!=404. A row must match one of the
// patterns after = for each field, and none after !=.
func ParseFilter(texts []string) (*Filter, error) {
	f := new(Filter)
	for _, text := range texts {
		match := conditionText.FindStringSubmatch(text)
		if match == nil {
			return nil, fmt.Errorf("--where needs a field, = or !=, and a value, such as path=/api/*, and not %q", text)
		}
		pattern, err := regexp.Compile(`(?s)^` + strings.ReplaceAll(regexp.QuoteMeta(match[3]), `\*`, ".*") + "$")
		if err != nil {
			return nil, fmt.Errorf("--where %q: %w", text, err)
		}
		c := f.on(match[1])
		if c == nil {
			c = &condition{name: match[1]}
			f.conditions = append(f.conditions, c)
		}
		if match[2] == "" {
			c.wanted = append(c.wanted, pattern)
		} else {
			c.refused = append(c.refused, pattern)
		}
	}
	return f, nil
}

func (f *Filter) on(name string) *condition {
	i := slices.IndexFunc(f.conditions, func(c *condition) bool { return c.name == name })
	if i < 0 {
		return nil
	}
	return f.conditions[i]
}

// keepsSource judges a line by its prefix, before its layout is known.
func (f *Filter) keepsSource(source string) bool {
	c := f.on("source")
	if c == nil || source == "" || c.holds([]string{source}) {
		return true
	}
	f.Dropped++
	return false
}

func (f *Filter) keeps(row *Row) bool {
	kept := true
	for _, c := range f.conditions {
		var space [4]string
		kept = c.holds(c.appendValues(space[:0], row)) && kept
	}
	if !kept {
		f.Dropped++
	}
	return kept
}

// appendValues gives the field of that name. If the row has none, it gives those that mean the same:
// an upstream, say, may be logged by its name and by its address.
func (c *condition) appendValues(values []string, row *Row) []string {
	if i := indexOfName(row.names, c.name); i >= 0 {
		values = append(values, row.values[i])
	} else if value, found := row.Lookup(c.name); found {
		values = append(values, value)
	} else if c.name == "path" || c.name == "method" {
		values = appendIfSet(values, row.Common(c.name))
	} else {
		for _, name := range synonyms[c.name] {
			values = appendIfSet(values, row.Get(name))
		}
	}
	if c.name == "path" && len(values) > 0 {
		if path, _, hasQuery := strings.Cut(values[0], "?"); hasQuery {
			values = slices.Insert(values, 0, path)
		}
	}
	return values
}

func appendIfSet(values []string, value string) []string {
	if value == "" {
		return values
	}
	return append(values, value)
}

func (c *condition) holds(values []string) bool {
	if len(values) > 0 && len(c.seen) < shownValues && !slices.Contains(c.seen, values[0]) {
		c.seen = append(c.seen, strings.Clone(values[0]))
	}
	matches := func(pattern *regexp.Regexp) bool { return slices.ContainsFunc(values, pattern.MatchString) }
	return (c.wanted == nil || slices.ContainsFunc(c.wanted, matches)) && !slices.ContainsFunc(c.refused, matches)
}

// Unseen names a field that no row has had, or is "".
func (f *Filter) Unseen() string {
	for _, c := range f.conditions {
		if c.seen == nil {
			return c.name
		}
	}
	return ""
}

// Values shows what the fields have held, for a filter that kept nothing.
func (f *Filter) Values() string {
	var parts []string
	for _, c := range f.conditions {
		parts = append(parts, fmt.Sprintf("%s has values such as %.60q", c.name, c.seen))
	}
	return strings.Join(parts, "; ")
}
