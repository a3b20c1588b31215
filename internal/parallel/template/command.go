package template

import (
	"fmt"
	"slices"
	"strings"
)

// While a command is parsed, each placeholder is this one character, which means nothing to a shell.
const marker = "\uF8F0"

// Style says how the words of a command are taken.
type Style struct {
	// Quoted: each word is literal, not shell code.
	Quoted bool
	// Repeat: with several values, a word with a placeholder is written once for each.
	Repeat bool
	// Bare: a command without placeholders does not get the input as its last arguments.
	Bare bool
}

// Command reads a template for a shell command. With no words, or where the first word is just a
// placeholder, that input is the command, and so is code.
func (s Syntax) Command(words []string, style Style) (*Template, error) {
	script, fields, err := s.mark(words, style.Quoted)
	if err != nil {
		return nil, err
	}
	doubt, err := s.checkNames(script)
	if err != nil {
		return nil, err
	}
	if len(fields) == 0 && !style.Bare {
		script, fields = strings.TrimLeft(script+" "+marker, " "), []field{{}}
	}
	t := &Template{Doubt: doubt, literals: strings.Split(script, marker)}
	if len(fields) == 0 {
		return t, nil
	}
	spots, err := locate(script)
	if err != nil {
		return nil, fmt.Errorf("the command is not valid shell code: %w; use -q to take its words literally", err)
	}
	for i, f := range fields {
		t.holes = append(t.holes, hole{f, spots[i].places})
	}
	if !style.Quoted && isFirstWord(script) {
		t.holes[0].places = nil
	}
	if style.Repeat {
		t.repeats = repeats(fields, spots)
	}
	return t, nil
}

// mark joins words into a script, with a marker for each placeholder.
func (s Syntax) mark(words []string, quoted bool) (script string, fields []field, err error) {
	if !quoted {
		words = []string{strings.Join(words, " ")}
	}
	marked := make([]string, len(words))
	for i, word := range words {
		if strings.Contains(word, marker) {
			return "", nil, fmt.Errorf("the command contains the private character %U; pass it as input", []rune(marker)[0])
		}
		literals, found, err := s.scan(word)
		if err != nil {
			return "", nil, err
		}
		marked[i], fields = strings.Join(literals, marker), append(fields, found...)
		if quoted && marked[i] != marker {
			marked[i] = Quote(marked[i])
		}
	}
	return strings.Join(marked, " "), fields, nil
}

func isFirstWord(script string) bool {
	rest, first := strings.CutPrefix(strings.TrimLeft(script, " \t\n"), marker)
	return first && (rest == "" || strings.ContainsAny(rest[:1], " \t\n;|&<>"))
}

// repeats finds the words that have a placeholder for all columns.
func repeats(fields []field, spots []spot) []repeat {
	var found []repeat
	end := 0
	for i, spot := range spots {
		if fields[i].column != 0 || !fields[i].takesInput() || spot.wordStart < end {
			continue
		}
		end = spot.wordEnd
		first := slices.IndexFunc(spots, spot.shares)
		last := i
		for last+1 < len(spots) && spot.shares(spots[last+1]) {
			last++
		}
		found = append(found, repeat{first, last, spots[first].at - spot.wordStart, end - spots[last].at - len(marker)})
	}
	return found
}
