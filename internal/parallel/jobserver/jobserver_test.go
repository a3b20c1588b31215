package jobserver

import (
	"errors"
	"regexp"
	"syscall"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestDescriptorsAreOfferedInBothSpellings(t *testing.T) {
	tokens, err := Create(1)
	check(t, err)
	defer tokens.Close()
	entry, err := tokens.Offer("k --jobserver-fds=8,9 -- A=1", false)
	check(t, err)
	found := regexp.MustCompile(`^MAKEFLAGS=k -j --jobserver-fds=(\d+,\d+) --jobserver-auth=(\d+,\d+) -- A=1$`).
		FindStringSubmatch(entry)
	if found == nil || found[1] != found[2] {
		t.Errorf("the offer is %s", entry)
	}
}

// On macOS, make's pipe can only be had in make's own mode.
func TestAPipeThatBlocksHoldsNobodyUp(t *testing.T) {
	var pipe [2]int
	check(t, syscall.Pipe(pipe[:]))
	defer syscall.Close(pipe[1])
	tokens, err := connect(pipe[0], pipe[1], 0)
	check(t, err)
	defer tokens.Close()
	if got, err := tokens.TryAcquire(); got || err != nil {
		t.Fatalf("an empty pipe gave %v, %v", got, err)
	}
	// As if another program had taken the token between the poll and the read.
	if _, err := tokens.readBriefly(); !errors.Is(err, syscall.EAGAIN) {
		t.Fatalf("the read gave %v", err)
	}

	// The read that was left behind must not keep this one.
	_, err = syscall.Write(pipe[1], []byte("x"))
	check(t, err)
	for got := false; !got; {
		check(t, tokens.Wait(t.Context()))
		got, err = tokens.TryAcquire()
		check(t, err)
	}
	if got := string(tokens.taken); got != "x" {
		t.Errorf("the tokens taken are %q", got)
	}
}
