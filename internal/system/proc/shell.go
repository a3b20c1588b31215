package proc

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

// IsShell tells whether program is a shell of the Bourne family, whose quoting Hocket knows.
func IsShell(program string) bool {
	return slices.Contains([]string{"sh", "bash", "dash", "ash", "ksh", "mksh", "zsh"}, filepath.Base(program))
}

// UsersShell returns the path of the shell that the user's commands are written for: the one named
// by $PARALLEL_SHELL, else bash if it has exported functions, else the shell that started this
// program, else $SHELL, else /bin/sh.
func UsersShell() (string, error) {
	if name := os.Getenv("PARALLEL_SHELL"); name != "" {
		path, err := exec.LookPath(name)
		if err != nil || !IsShell(path) {
			return "", fmt.Errorf("PARALLEL_SHELL is %q; set it to an installed sh, bash, dash, ksh or zsh", name)
		}
		return path, nil
	}
	parent, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", os.Getppid())) // not every system tells
	candidates := []string{parent, os.Getenv("SHELL")}
	if slices.ContainsFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "BASH_FUNC_") }) {
		candidates = slices.Insert(candidates, 0, "bash")
	}
	for _, name := range candidates {
		if path, err := exec.LookPath(name); err == nil && IsShell(path) {
			return path, nil
		}
	}
	return "/bin/sh", nil
}

// builtIn lists what shells do themselves although a program of that name may exist, and differ.
var builtIn = strings.Fields(`alias bg builtin cd command fc fg getopts hash jobs kill printf pwd read
	test time type ulimit umask unalias wait which`)

var parsers = sync.Pool{New: func() any { return syntax.NewParser() }}

// plainWords returns the words of line if starting them as a program does what a shell would do,
// and otherwise nil. That saves nearly half the cost of a short command.
func plainWords(line string, env []string) []string {
	words := bareWords(line)
	if words == nil {
		words = parseWords(line)
	}
	if words == nil || shellDiffers(words, env) {
		return nil
	}
	return words
}

// bareWords spares the parser a line that has only letters, digits and the signs of a path.
func bareWords(line string) []string {
	special := func(r rune) bool {
		return r >= utf8.RuneSelf || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(" _-./", r)
	}
	if strings.ContainsFunc(line, special) {
		return nil
	}
	words := strings.Fields(line)
	if len(words) == 0 || syntax.IsKeyword(words[0]) || slices.Contains(declarations, words[0]) {
		return nil
	}
	return words
}

// declarations are the words that the parser takes for syntax, besides the keywords.
var declarations = strings.Fields("declare elif export let local nameref readonly typeset")

// parseWords returns nil unless line is one command with no expansion or redirection.
func parseWords(line string) []string {
	parser := parsers.Get().(*syntax.Parser)
	defer parsers.Put(parser)
	file, err := parser.Parse(strings.NewReader(line), "")
	if err != nil || len(file.Stmts) != 1 || strings.ContainsAny(line, "\r\x00") { // the parser drops those
		return nil
	}
	statement := file.Stmts[0]
	call, isCall := statement.Cmd.(*syntax.CallExpr)
	if !isCall || statement.Negated || statement.Background || len(statement.Redirs)+len(call.Assigns) > 0 {
		return nil
	}
	words := make([]string, len(call.Args))
	for i, word := range call.Args {
		text, plain := plainText(word.Parts, `\*?[{~`)
		if !plain || strings.HasPrefix(text, "=") { // zsh expands =name
			return nil
		}
		words[i] = text
	}
	return words
}

// plainText removes the quotes from parts, unless they hold an expansion or a special character.
func plainText(parts []syntax.WordPart, special string) (text string, plain bool) {
	for _, part := range parts {
		piece := ""
		switch part := part.(type) {
		case *syntax.Lit:
			piece, plain = part.Value, !strings.ContainsAny(part.Value, special)
		case *syntax.SglQuoted:
			piece, plain = part.Value, !part.Dollar
		case *syntax.DblQuoted:
			piece, plain = plainText(part.Parts, `\`)
			plain = plain && !part.Dollar
		default:
			plain = false
		}
		if !plain {
			return "", false
		}
		text += piece
	}
	return text, true
}

func shellDiffers(words, env []string) bool {
	if words[0] == "echo" && slices.ContainsFunc(words[1:], func(word string) bool {
		return strings.HasPrefix(word, "-") || strings.Contains(word, `\`)
	}) {
		return true
	}
	function := "BASH_FUNC_" + words[0]
	return slices.Contains(builtIn, words[0]) || slices.ContainsFunc(env, func(entry string) bool {
		return strings.HasPrefix(entry, function) || strings.HasPrefix(entry, "BASH_ENV=")
	})
}
