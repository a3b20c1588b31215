package cluster

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
)

// functionEntry is the name under which bash exports a function.
func functionEntry(name string) string { return "BASH_FUNC_" + name + "%%" }

// variables returns the entries of this process's environment for some names. A name may be that of
// an exported bash function.
func variables(names []string) (entries [][]byte) {
	for _, name := range names {
		for _, key := range []string{name, functionEntry(name)} {
			if value, set := os.LookupEnv(key); set {
				entries = append(entries, []byte(key+"="+value))
			}
		}
	}
	return entries
}

// everyMachineHas lists the variables that a job expects to be its machine's own, or that Hocket sets.
var everyMachineHas = strings.Fields(`HOME HOSTNAME LOGNAME OLDPWD PATH PWD SHELL SHLVL TMPDIR USER _

	HOCKET_JOB PARALLEL_JOBSLOT PARALLEL_PID PARALLEL_SEQ`)

// Quoting is ignored, since a command may hand quoted text to another shell.
var (
	variableUse = regexp.MustCompile(`\$(?:\{[#!]?)?([A-Za-z_]\w*)`)
	arithmetic  = regexp.MustCompile(`\(\(.*\)\)`)
	identifier  = regexp.MustCompile(`[A-Za-z_]\w*`)
	commandWord = regexp.MustCompile(`[\w.:-]+`)
)

// unsent finds the variables and functions that commands use, that this process has, and that the
// workers will not get. Such a job would differ from one slot to another, and still succeed.
type unsent struct {
	warn func(what, name string)
	// variables and functions have the names that are yet to be warned of.
	variables, functions map[string]bool
}

// newUnsent already checks the bodies of the functions that are sent.
func newUnsent(sent []string, warn func(what, name string)) *unsent {
	u := &unsent{warn: warn, variables: map[string]bool{}, functions: map[string]bool{}}
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		function := strings.TrimSuffix(strings.TrimPrefix(name, "BASH_FUNC_"), "%%")
		switch {
		case slices.Contains(sent, function):
		case function != name:
			u.functions[function] = true
		case !slices.Contains(everyMachineHas, name):
			u.variables[name] = true
		}
	}
	for _, name := range sent {
		u.check(os.Getenv(functionEntry(name)))
	}
	return u
}

// check warns of each name once.
func (u *unsent) check(command string) {
	if strings.ContainsAny(command, "$(") {
		var names []string
		for _, use := range variableUse.FindAllStringSubmatch(command, -1) {
			names = append(names, use[1])
		}
		for _, sum := range arithmetic.FindAllString(command, -1) {
			names = append(names, identifier.FindAllString(sum, -1)...)
		}
		for _, name := range names {
			if u.variables[name] {
				delete(u.variables, name)
				u.warn("$"+name, name)
			}
		}
	}
	if len(u.functions) == 0 {
		return
	}
	for _, name := range commandWord.FindAllString(command, -1) {
		if u.functions[name] {
			delete(u.functions, name)
			u.warn("the function "+name, name)
			u.check(os.Getenv(functionEntry(name)))
		}
	}
}

func (c Client) warnOfEnv(what, name string) {
	c.Say(fmt.Sprintf("warning: the command uses %s, which workers do not get from here; add --env %s", what, name))
}

// warnOfStage is for map/reduce, which has no --env.
func (c Client) warnOfStage(what, _ string) {
	c.Say(fmt.Sprintf("warning: a command uses %s, which workers do not get from here; "+
		"write it out in the command, or set it for every worker", what))
}
