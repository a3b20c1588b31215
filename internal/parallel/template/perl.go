package template

import (
	"bufio"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

//go:embed perl.pl
var perlProgram string

// ErrSkip is the error of an expansion in which a Perl expression called skip().
var ErrSkip = errors.New("the job is skipped")

// PerlError is an expression that failed. No later job can be expected to fare better.
type PerlError struct{ error }

// Perl evaluates GNU parallel's {= … =} in one process of the system's perl, which starts at the first
// use. Values reach it as data. It is for one goroutine, and must be closed.
type Perl struct {
	// Used tells whether a template has an expression.
	Used bool

	process  *exec.Cmd
	requests io.WriteCloser
	answers  *bufio.Reader
}

func (p *Perl) start() (err error) {
	process := exec.Command("perl", "-e", perlProgram)
	process.Stderr = os.Stderr
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl+C is for the run to handle
	p.requests, err = process.StdinPipe()
	if err != nil {
		return err
	}
	answers, err := process.StdoutPipe()
	if err == nil {
		err = process.Start()
	}
	if err != nil {
		return fmt.Errorf("{= … =} needs perl: %w", err)
	}
	p.process, p.answers = process, bufio.NewReader(answers)
	return nil
}

// Close ends the process.
func (p *Perl) Close() {
	if p.process != nil {
		p.requests.Close()
		_ = p.process.Wait() // all that it had to say has been read
	}
}

// evaluate gives what code leaves in $_, and whether it asked with uq() for that to stay unquoted.
func (p *Perl) evaluate(code, value string, args []string, at Position) (result string, unquoted bool, err error) {
	if p.process == nil {
		if err := p.start(); err != nil {
			return "", false, PerlError{err}
		}
	}
	fields := slices.Concat([]string{code, value, strconv.Itoa(at.Seq), strconv.Itoa(at.Total)}, args)
	_, sendErr := fmt.Fprintf(p.requests, "%d\x00%s\x00", len(fields), strings.Join(fields, "\x00"))
	answer, err := p.answers.ReadString(0)
	err = cmp.Or(sendErr, err)
	if err != nil {
		return "", false, PerlError{fmt.Errorf("perl ended during the expression %q", code)}
	}
	verdict, text, _ := strings.Cut(answer[:len(answer)-1], " ")
	switch verdict {
	case "skip":
		return "", false, ErrSkip
	case "error":
		return "", false, PerlError{fmt.Errorf("the Perl expression %q failed: %s", code, strings.TrimSpace(text))}
	}
	return text, verdict == "unquoted", nil
}

// Shorthand is a placeholder that stands for a Perl expression, as --rpl defines one.
type Shorthand struct {
	// The first group of tag is a position. Any others are what $$1 and so on stand for in code.
	tag  *regexp.Regexp
	code string
}

var (
	shorthandForm = regexp.MustCompile(`(?s)^(\{?)([^(\s]*)(\(\S*\))?([^)\s]*)\s+(.*)$`)
	groupUse      = regexp.MustCompile(`\$\$(\d+)`)
	perlPosition  = regexp.MustCompile(`^(-?\d{1,9})\s`)
)

// ParseShorthand reads a tag, a space and an expression.
func ParseShorthand(text string) (Shorthand, error) {
	match := shorthandForm.FindStringSubmatch(text)
	if match == nil || match[1]+match[2] == "" {
		return Shorthand{}, errors.New("write a placeholder, a space and a Perl expression, as in '{..} s/x/y/'")
	}
	opening := "()"
	if match[1] != "" {
		opening = `\{(-?\d{1,9})?\s*`
	}
	tag, err := regexp.Compile("^" + opening + regexp.QuoteMeta(match[2]) + match[3] + regexp.QuoteMeta(match[4]))
	return Shorthand{tag, groupUse.ReplaceAllString(match[5], "$${group$1}")}, err
}

// expressionAt returns the expression or shorthand that text begins with, and its length, or 0.
func (s Syntax) expressionAt(text string) (f field, length int) {
	parens := cmp.Or(s.Parens, "{==}")
	opening, closing := parens[:len(parens)/2], parens[len(parens)/2:]
	if rest, opened := strings.CutPrefix(text, opening); opened && strings.Contains(rest, closing) {
		f.code, _, _ = strings.Cut(rest, closing)
		length = len(parens) + len(f.code)
		if match := perlPosition.FindStringSubmatch(f.code); match != nil {
			f.column, _ = strconv.Atoi(match[1]) // the pattern allows only what fits
			f.code = f.code[len(match[0]):]
		}
	}
	for _, shorthand := range s.Shorthands {
		if match := shorthand.tag.FindStringSubmatch(text); match != nil && length == 0 {
			f.column, _ = strconv.Atoi(match[1]) // with no position, it is all
			for i, group := range match[2:] {
				f.code += fmt.Sprintf("my $group%d = pack 'H*', '%x'; ", i+1, group)
			}
			f.code, length = f.code+shorthand.code, len(match[0])
		}
	}
	if length > 0 {
		f.edit, f.perl, s.Perl.Used = "=", s.Perl, true
	}
	return f, length
}

// Filter reads a condition in Perl, and gives a template that skips the jobs for which it is false.
// Its placeholders become variables, so that values are not read as code.
func (s Syntax) Filter(condition string) (*Template, error) {
	if condition == "" {
		return s.Text("")
	}
	literals, fields, err := s.scan(condition)
	code := literals[0]
	for i, f := range fields {
		if f.edit != "" || strings.Count(strings.Join(literals[:i+1], ""), "'")%2 == 1 {
			return nil, errors.New("--filter takes only {}, {1} and {name}, outside single quotes; other uses are not supported")
		}
		variable := "${_}"
		if f.column != 0 {
			variable = fmt.Sprintf("${\\$arg[%d]}", f.column)
		}
		code += variable + literals[i+1]
	}
	s.Perl.Used = true
	test := field{column: 1, edit: "=", perl: s.Perl, code: `$_ = "@arg[1..$#arg]"; skip() unless do {` + code + "\n}"}
	return &Template{literals: []string{"", ""}, holes: []hole{{field: test}}}, err
}
