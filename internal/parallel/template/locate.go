package template

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/hocket-dev/hocket/internal/system/proc"
)

// spot is a marker in a script. Its offsets count bytes.
type spot struct {
	at                 int
	wordStart, wordEnd int
	places             []place
}

// shares tells whether other lies in the word of s.
func (s spot) shares(other spot) bool { return s.wordStart <= other.at && other.at < s.wordEnd }

// locate finds out, for each marker in script, how the shell will read it.
func locate(script string) ([]spot, error) {
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(script), "")
	if err != nil {
		var zshErr error
		file, zshErr = syntax.NewParser(syntax.KeepComments(true), syntax.Variant(syntax.LangZsh)).Parse(strings.NewReader(script), "")
		if zshErr != nil {
			return nil, err
		}
	}
	var spots []spot
	for at := range script {
		if strings.HasPrefix(script[at:], marker) {
			path := pathTo(file, at)
			s := spot{at: at, places: append(innerPlaces(script, path, at), placeOf(script, path, at))}
			s.wordStart, s.wordEnd = wordAround(script, path, at)
			spots = append(spots, s)
		}
	}
	return spots, nil
}

func span(node syntax.Node) (start, end int) {
	return int(node.Pos().Offset()), int(node.End().Offset())
}

func covers(node syntax.Node, at int) bool {
	start, end := span(node)
	return start <= at && at < end
}

// pathTo returns the nodes from the root to the deepest one at an offset.
func pathTo(file *syntax.File, at int) (path []syntax.Node) {
	var stack []syntax.Node
	syntax.Walk(file, func(node syntax.Node) bool {
		if node == nil {
			stack = stack[:len(stack)-1]
			return true
		}
		stack = append(stack, node)
		switch node.(type) {
		case *syntax.Lit, *syntax.SglQuoted, *syntax.Comment:
			if covers(node, at) {
				path = slices.Clone(stack)
			}
		}
		return true
	})
	return path
}

var endsInVariable = regexp.MustCompile(`\$[A-Za-z_]\w*$`)

func placeOf(script string, path []syntax.Node, at int) place {
	var p place
	evaluated := path == nil // a place that is not understood takes only harmless values
	for i, node := range path {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			p.quoting, p.indirect = unquoted, p.indirect || node.Backquotes || p.quoting == document
			evaluated = false
		case *syntax.ProcSubst:
			p.quoting = unquoted
		case *syntax.DblQuoted:
			p.quoting = doubleQuoted
		case *syntax.SglQuoted:
			p.quoting = singleQuoted
			if node.Dollar {
				p.quoting = dollarQuoted
			}
		case *syntax.Comment:
			p.quoting = comment
		case *syntax.ParamExp:
			p.indirect = true
		case *syntax.Redirect:
			if node.Hdoc != nil && path[i+1] == node.Hdoc {
				p.quoting, p.delimiter = document, literal(node.Word)
				if start, end := span(node.Word); strings.ContainsAny(script[start:end], `'"\`) {
					p.quoting = literalDocument
				}
			}
		}
		evaluated = evaluated || i+1 < len(path) && evaluates(node, path[i+1])
	}
	before, after := script[:at], script[at+len(marker):]
	if p.quoting == singleQuoted || p.quoting == literalDocument || p.quoting == comment {
		before = ""
	}
	p.escaped = oddBackslashes(before)
	if evaluated || strings.HasSuffix(before, "$") && !oddBackslashes(before[:len(before)-1]) {
		return place{quoting: arithmetic}
	}
	redirects := p.quoting == unquoted && !p.escaped && (strings.HasPrefix(after, ">") || strings.HasPrefix(after, "<"))
	p.sticky = redirects || endsInVariable.MatchString(before)
	return p
}

func oddBackslashes(text string) bool { return (len(text)-len(strings.TrimRight(text, `\`)))%2 == 1 }

// evaluates tells whether node reads the value of its child as an expression.
func evaluates(node, child syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop, *syntax.ExtGlob:
		return true
	case *syntax.BinaryTest:
		return slices.Contains([]syntax.BinTestOperator{syntax.TsEql, syntax.TsNeq, syntax.TsLeq, syntax.TsGeq, syntax.TsLss, syntax.TsGtr}, node.Op)
	case *syntax.UnaryTest:
		return node.Op == syntax.TsVarSet
	case *syntax.ParamExp:
		return child == node.Index || node.Slice != nil
	case *syntax.Assign:
		return child == node.Index
	case *syntax.ArrayElem:
		return child == node.Index
	}
	return false
}

var commandOption = regexp.MustCompile(`^-[a-z]*c[a-z]*$`)

// innerPlaces returns the places of a marker in the script of `sh -c`, if it stands in one.
func innerPlaces(script string, path []syntax.Node, at int) []place {
	for i := len(path) - 2; i >= 0; i-- {
		call, isCall := path[i].(*syntax.CallExpr)
		word, isWord := path[i+1].(*syntax.Word)
		if !isCall {
			continue
		}
		if !isWord || !isScript(call.Args[:slices.Index(call.Args, word)]) {
			return nil
		}
		start, end := span(word)
		inner := literal(word)
		if strings.TrimSpace(inner) == marker {
			return nil // the input is the script
		}
		spots, err := locate(inner)
		if err != nil || len(spots) != strings.Count(script[start:end], marker) {
			return []place{{quoting: arithmetic}}
		}
		return spots[strings.Count(script[start:at], marker)].places
	}
	return nil
}

// isScript tells whether the word after these is the script of a shell.
func isScript(before []*syntax.Word) bool {
	last := len(before) - 1
	if last > 0 && literal(before[last]) == "--" {
		last--
	}
	if last < 1 || !commandOption.MatchString(literal(before[last])) {
		return false
	}
	for i := last - 1; i >= 0; i-- {
		word := literal(before[i])
		if proc.IsShell(word) {
			return true
		}
		if isValue := i > 0 && strings.HasSuffix(literal(before[i-1]), "o"); !strings.HasPrefix(word, "-") && !isValue {
			return false
		}
	}
	return false
}

// literal removes the quotes from a word. What only the shell can know becomes a plain letter.
func literal(word *syntax.Word) string {
	fields, err := expand.Fields(nil, &syntax.Word{Parts: known(word.Parts)})
	if err != nil {
		return ""
	}
	return strings.Join(fields, " ")
}

func known(parts []syntax.WordPart) []syntax.WordPart {
	parts = slices.Clone(parts)
	for i, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit, *syntax.SglQuoted:
		case *syntax.DblQuoted:
			parts[i] = &syntax.DblQuoted{Parts: known(part.Parts)}
		default:
			parts[i] = &syntax.Lit{Value: "x"}
		}
	}
	return parts
}

// wordAround returns the shell word at an offset or, inside a quoted sentence, the word of that.
func wordAround(script string, path []syntax.Node, at int) (start, end int) {
	for _, node := range slices.Backward(path) {
		if word, isWord := node.(*syntax.Word); isWord {
			start, end = span(word)
			if !strings.ContainsAny(script[start:end], " \t\n") {
				return start, end
			}
			break
		}
	}
	const breaks = " \t\n'\"`\\;|&<>(){}"
	start = strings.LastIndexAny(script[:at], breaks) + 1
	return start, at + strings.IndexAny(script[at:]+" ", breaks)
}
