package compile

import "strings"

// TooDeep returns the line where brackets nest past limit, or 0. It skips comments and quoted
// text only roughly, which is enough to keep data from counting as code.
func TooDeep(source string, limit int) int {
	depth := 0
	for i := 0; i < len(source); i++ {
		switch c := source[i]; {
		case c == '(' || c == '[' || c == '{':
			depth++
			if depth > limit {
				return strings.Count(source[:i], "\n") + 1
			}
		case c == ')' || c == ']' || c == '}':
			depth = max(depth-1, 0)
		case c == '\\':
			i++
		case c == '"' || c == '\'' || c == '`':
			for i++; i < len(source) && source[i] != c && (c == '`' || source[i] != '\n'); i++ {
				if source[i] == '\\' {
					i++
				}
			}
		case strings.HasPrefix(source[i:], "//"):
			comment, _, _ := strings.Cut(source[i:], "\n")
			i += len(comment)
		case strings.HasPrefix(source[i:], "/*"):
			comment, _, _ := strings.Cut(source[i:], "*/")
			i += len(comment)
		}
	}
	return 0
}
