package taskfile

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

func Clip(text string, length int) string {
	if len(text) <= length {
		return text
	}
	for !utf8.RuneStart(text[length]) {
		length--
	}
	return text[:length] + "…"
}

// Suggest offers the known name that shares the longest beginning with name, or else lists them.
func Suggest(name string, known []string) string {
	best, length := "", 2
	for _, candidate := range known {
		n := 0
		for n < min(len(name), len(candidate)) && strings.EqualFold(name[n:n+1], candidate[n:n+1]) {
			n++
		}
		if n > length {
			best, length = candidate, n
		}
	}
	if best != "" {
		return "did you mean " + best + "?"
	}
	return "there are " + strings.Join(known, ", ")
}

func NotShared(kind, name string) string {
	return fmt.Sprintf("a served handler cannot use %s, a top-level %s: each runtime would have its own; leave out --runtimes, or keep shared state in the database (--db)",
		name, strings.Replace(kind, "shared", "cell", 1))
}
