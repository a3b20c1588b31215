package template

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// edit changes a value.
type edit = func(string) string

// parts are the placeholders of --plus that pick a part of a path: what the pattern's group matches.
var parts = map[string]*regexp.Regexp{
	"+/":   regexp.MustCompile(`(?s)^(.*)/`),
	"+.":   regexp.MustCompile(`\.([^.]*)$`),
	"+..":  regexp.MustCompile(`\.([^/.]*\.[^/.]*)$`),
	"+...": regexp.MustCompile(`\.([^/.]*\.[^/.]*\.[^/.]*)$`),
	"..":   regexp.MustCompile(`(?s)^(.*?)(?:\.[^/.]*\.[^/.]*)?$`),
	"...":  regexp.MustCompile(`(?s)^(.*?)(?:\.[^/.]*\.[^/.]*\.[^/.]*)?$`),
	"/..":  regexp.MustCompile(`([^/]*?)(?:\.[^/.]*\.[^/.]*)?$`),
	"/...": regexp.MustCompile(`([^/]*?)(?:\.[^/.]*\.[^/.]*\.[^/.]*)?$`),
}

// rewrites are those that work like bash's ${a#…} and its kin, but on regular expressions. The first
// group of form is the user's pattern, and any second its replacement. In finds, the group marks
// what is replaced.
var rewrites = []struct {
	form   *regexp.Regexp
	finds  string
	all    bool
	change edit
}{
	{form: regexp.MustCompile(`^##([^#].*)$`), finds: `^(%s)`},
	{form: regexp.MustCompile(`^#([^#].*)$`), finds: `^((?U)%s)`},
	{form: regexp.MustCompile(`^%%(.+)$`), finds: `(%s)$`},
	{form: regexp.MustCompile(`^%(.+)$`), finds: `^.*(%s)$`},
	{form: regexp.MustCompile(`^/#(.+?)/(.*)$`), finds: `^(%s)`},
	{form: regexp.MustCompile(`^/%(.+?)/(.*)$`), finds: `(%s)$`},
	{form: regexp.MustCompile(`^//(.+?)/(.*)$`), finds: `(%s)`, all: true},
	{form: regexp.MustCompile(`^/([^/]+)/(.*)$`), finds: `(%s)`},
	{form: regexp.MustCompile(`^\^\^(.+)$`), finds: `(%s)`, all: true, change: strings.ToUpper},
	{form: regexp.MustCompile(`^\^(.+)$`), finds: `^(%s)`, change: strings.ToUpper},
	{form: regexp.MustCompile(`^,,(.+)$`), finds: `(%s)`, all: true, change: strings.ToLower},
	{form: regexp.MustCompile(`^,(.+)$`), finds: `^(%s)`, change: strings.ToLower},
}

var (
	leadingPosition = regexp.MustCompile(`^-?\d{1,9}`)
	substring       = regexp.MustCompile(`^:(\d{1,9})(?::(\d{1,9}))?$`)
)

// plus reads the name of a placeholder that only --plus has.
func (s Syntax) plus(name string) (f field, known bool, err error) {
	switch name {
	case "##", "0#", "0%":
		return field{edit: name}, true, nil
	case "slot":
		return field{edit: "%"}, true, nil
	case "host", "sshlogin", "hgrp", "agrp":
		return f, false, fmt.Errorf("{%s} is about --sshlogin, and is not supported; use $(hostname)", name)
	}
	prefix := leadingPosition.FindString(name)
	f.column, _ = strconv.Atoi(prefix) // with no position, it is all
	for i, column := range s.Names {
		// {a,b} is the shell's, even if a column is called a.
		if len(column) > len(prefix) && strings.HasPrefix(name, column) && strings.IndexAny(name[len(column):], "+./:#%^") == 0 {
			f.column, prefix = i+1, column
		}
	}
	f.edit = name[len(prefix):]
	f.change, err = plusEdit(f.edit)
	if err != nil {
		return f, false, fmt.Errorf("{%s}: %w", name, err)
	}
	return f, f.change != nil, nil
}

// plusEdit returns nil for a text that is no edit.
func plusEdit(text string) (edit, error) {
	if part := parts[text]; part != nil {
		return func(value string) string {
			if match := part.FindStringSubmatch(value); match != nil {
				return match[1]
			}
			return ""
		}, nil
	}
	if text == "uniq" || text == "choose_k" {
		return func(value string) string { return value }, nil
	}
	if standIn, ok := strings.CutPrefix(text, ":-"); ok {
		return func(value string) string { return cmp.Or(value, standIn) }, nil
	}
	if match := substring.FindStringSubmatch(text); match != nil {
		from, _ := strconv.Atoi(match[1]) // the pattern allows only what fits
		count, _ := strconv.Atoi(cmp.Or(match[2], "999999999"))
		return func(value string) string {
			characters := strings.Split(value, "")
			return strings.Join(characters[min(from, len(characters)):min(from+count, len(characters))], "")
		}, nil
	}
	for _, r := range rewrites {
		if match := r.form.FindStringSubmatch(text); match != nil {
			if _, err := regexp.Compile(match[1]); err != nil {
				return nil, err
			}
			finds, err := regexp.Compile("(?s)" + fmt.Sprintf(r.finds, match[1]))
			change := r.change
			if change == nil {
				change = func(string) string { return strings.Join(match[2:], "") }
			}
			return func(value string) string { return rewrite(value, finds, r.all, change) }, err
		}
	}
	return nil, nil
}

func rewrite(value string, finds *regexp.Regexp, all bool, change edit) string {
	var text strings.Builder
	copied := 0
	for _, at := range finds.FindAllStringSubmatchIndex(value, -1) {
		text.WriteString(value[copied:at[2]] + change(value[at[2]:at[3]]))
		copied = at[3]
		if !all {
			break
		}
	}
	return text.String() + value[copied:]
}

// Keeps tells whether there is a job for these values: {uniq} wants them all different, and
// {choose_k} in rising order.
func (t *Template) Keeps(args []string) bool {
	for _, h := range t.holes {
		if h.edit != "uniq" && h.edit != "choose_k" {
			continue
		}
		if h.edit == "choose_k" && !slices.IsSorted(args) || len(slices.Compact(slices.Sorted(slices.Values(args)))) < len(args) {
			return false
		}
	}
	return true
}

// NeedsTotal tells whether the template shows the number of jobs, or its width.
func (t *Template) NeedsTotal() bool {
	return slices.ContainsFunc(t.holes, func(h hole) bool { return h.edit == "##" || h.edit == "0#" || strings.Contains(h.code, "total_jobs") })
}
