package template

import (
	"fmt"
	"regexp"
	"strings"
)

var bracedName = regexp.MustCompile(`\{\pL[\pL\pN_ -]*[./]{0,2}\}`)

// checkNames finds each {name} that the header lacks. It is a mistake, unless the braces may well be
// another program's, and then at most a doubt.
func (s Syntax) checkNames(script string) (doubt, mistake error) {
	if !s.Columns {
		return nil, nil
	}
	for _, match := range bracedName.FindAllStringIndex(script, -1) {
		before, name, after := script[:match[0]], script[match[0]:match[1]], script[match[1]:]
		if strings.HasSuffix(before, "$") || strings.HasSuffix(before, "%") { // ${name}, and curl's %{name}
			continue
		}
		spots, err := locate(before + marker + after)
		if err != nil {
			continue
		}
		switch quoting := spots[strings.Count(before, marker)].places[0].quoting; {
		case quoting == singleQuoted || quoting == comment: // as awk's '{print}'
		case s.Header && !othersBraces(before, name, after, quoting):
			return nil, fmt.Errorf("%w; to keep the braces as text, put them in single quotes", s.unknown(name))
		case doubt == nil:
			doubt = s.unknown(name)
		}
	}
	return doubt, nil
}

// othersBraces knows git's @{upstream} and ^{tree}, the shell's {fd}>file, and code such as "{print x}".
func othersBraces(before, name, after string, q quoting) bool {
	if q == unquoted && strings.IndexAny(after, "<>") == 0 || before != "" && strings.ContainsAny(before[len(before)-1:], `@^\`) {
		return true
	}
	return q == document || q == literalDocument || q != unquoted && strings.Contains(name, " ")
}

func (s Syntax) unknown(name string) error {
	if !s.Header {
		return fmt.Errorf("%s names no column; add --header : if the first line has the names", name)
	}
	return fmt.Errorf("%s names no column; the header has %q. Check the spelling, and --colsep", name, s.Names)
}
