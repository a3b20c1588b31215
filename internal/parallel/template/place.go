package template

import (
	"fmt"
	"regexp"
	"strings"
)

// quoting is the kind of shell text around a placeholder.
type quoting int

const (
	unquoted quoting = iota
	singleQuoted
	dollarQuoted // $'…'
	doubleQuoted
	document        // a here-document that is expanded
	literalDocument // one whose delimiter is quoted
	comment
	// arithmetic is evaluated again after quotes are removed, so no quoting protects it.
	arithmetic
)

// place is where a placeholder stands in one shell's script.
type place struct {
	quoting quoting
	// indirect: shells disagree about the quoting here, as in `…` and ${x:-…}. A variable is safe.
	indirect bool
	// sticky: even a harmless value would merge with its neighbour, as in $name{} or {}>file.
	sticky bool
	// escaped: a backslash comes before, and would disarm an opening quote.
	escaped bool
	// delimiter ends a literalDocument.
	delimiter string
}

func harmless(value string) bool {
	return value != "" && !strings.ContainsFunc(value, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("_-+./", r)
	})
}

// Quote writes value as one word of the shell.
func Quote(value string) string {
	if harmless(value) {
		return value
	}
	return singleQuote(value)
}

var apostrophes = regexp.MustCompile(`'+`)

// insideSingleQuotes leaves the quotes for each run of apostrophes.
func insideSingleQuotes(value string) string { return apostrophes.ReplaceAllString(value, `'"$0"'`) }

var escapeDouble = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`")

func singleQuote(value string) string {
	if value == "" {
		return "''"
	}
	return strings.TrimSuffix(strings.TrimPrefix("'"+insideSingleQuotes(value)+"'", "''"), "''")
}

func (p place) byVariable(value string) bool {
	switch p.quoting {
	case document:
		return true // even a harmless value could be the delimiter
	case comment, arithmetic:
		return false
	}
	return p.indirect && !harmless(value) && p.quoting != literalDocument
}

// reference writes the use of a variable.
func (p place) reference(name string) string {
	use := "${" + name + "}"
	switch p.quoting {
	case unquoted:
		use = `"` + use + `"`
	case singleQuoted:
		use = `'"` + use + `"'`
	case dollarQuoted:
		use = `'"` + use + `"$'`
	default:
	}
	return p.afterBackslash(use)
}

func (p place) afterBackslash(text string) string {
	if p.escaped {
		return `\` + text
	}
	return text
}

// write gives the text that the shell reads as value.
func (p place) write(value string) (string, error) {
	switch p.quoting {
	case singleQuoted:
		return insideSingleQuotes(value), nil
	case dollarQuoted:
		return p.afterBackslash("'" + singleQuote(value) + "$'"), nil
	case doubleQuoted:
		if p.sticky {
			return `""` + escapeDouble.Replace(value), nil
		}
		return p.afterBackslash(escapeDouble.Replace(value)), nil
	case comment:
		return strings.NewReplacer("\n", " ", "`", " ").Replace(value), nil
	case literalDocument:
		if strings.Contains(value, "\n") || strings.Contains(p.delimiter, strings.TrimLeft(value, "\t")) && value != "" || p.indirect && !harmless(value) {
			return "", fmt.Errorf("the input %q could end the here-document; remove the quotes from its delimiter", value)
		}
		return value, nil
	case arithmetic:
		if !harmless(value) {
			return "", fmt.Errorf("the input %q stands where the shell expects a number or a name, and would be run as code", value)
		}
		return value, nil
	default:
	}
	if p.sticky {
		return singleQuote(value), nil
	}
	return p.afterBackslash(Quote(value)), nil
}
