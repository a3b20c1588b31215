package joblog

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash/maphash"
	"io"
	"regexp"
	"slices"
	"strings"
	"syscall"
)

// Identity is what makes a job the same as one in the log.
type Identity struct {
	Command string
	// Digest is set, by the function of that name, if Command does not show all of the input.
	Digest string
	// Piped: the job has a standard input, so its command alone says nothing.
	Piped bool
}

// Digest sums up a job's command and input. Logs store it, so it must never change.
func Digest(texts ...string) string {
	digest, _ := DigestOf(strings.NewReader(""), texts...)
	return digest
}

// DigestOf is [Digest] for a job with a standard input.
func DigestOf(stdin io.Reader, texts ...string) (string, error) {
	sum := sha256.New()
	for _, text := range texts {
		_, _ = fmt.Fprintf(sum, "%d:%s", len(text), text) // a hash takes every write
	}
	_, err := io.Copy(sum, stdin)
	return hex.EncodeToString(sum.Sum(nil)[:8]), err
}

// History is the jobs that a log lists as done. Each entry excuses one job, so a job that occurs
// twice in the input and once in the log runs once more.
type History struct {
	// entries are sorted, so those of one identity are neighbours.
	entries []done
	seed    maphash.Seed
	// passed has, for a key with several entries, how many at their front are known to be claimed.
	passed map[uint64]int

	// Example is the command of one entry, if there is any, and LastSeq the highest number.
	Example string
	LastSeq int
	// Failed counts the entries that have been claimed and are of jobs that failed.
	Failed int
}

type done struct {
	key             uint64
	seq             uint32 // only a hint, so it may wrap
	failed, claimed bool
}

func byKeyAndSeq(a, b done) int { return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.seq, b.seq)) }

var digestSuffix = regexp.MustCompile(digestMark + `([0-9a-f]{16})$`)

// ReadHistory reads the log at path. Jobs that failed count as done unless againIfFailed.
func ReadHistory(path string, againIfFailed bool) (*History, error) {
	// Counting first halves the memory, which a slice that grows would need twice.
	count := 0
	if _, err := scan(path, func(line) { count++ }); err != nil {
		return nil, err
	}
	h := &History{entries: make([]done, 0, count), seed: maphash.MakeSeed(), passed: map[uint64]int{}}
	_, err := scan(path, func(l line) {
		failed := l.code != 0 || l.signal != 0
		if failed && againIfFailed || l.interrupted() {
			return
		}
		key := h.commandKey(l.command)
		if tail := len(l.command) - len(digestMark) - 16; tail >= 0 && digestSuffix.MatchString(l.command[tail:]) {
			key = digestKey(l.command[tail+len(digestMark):])
		}
		h.Example, h.LastSeq = cmp.Or(h.Example, l.command), max(h.LastSeq, l.seq)
		h.entries = append(h.entries, done{key: key, seq: uint32(l.seq), failed: failed})
	})
	slices.SortStableFunc(h.entries, byKeyAndSeq)
	// A failure that was tried again is the same job as its later entry.
	kept := h.entries[:0]
	for i, entry := range h.entries {
		if !entry.failed || i+1 == len(h.entries) || byKeyAndSeq(entry, h.entries[i+1]) != 0 {
			kept = append(kept, entry)
		}
	}
	h.entries = kept
	return h, err
}

// interrupted tells whether the job was ended from outside, as by a shutdown, and not by a time-out.
func (l line) interrupted() bool {
	stops := []syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGKILL, syscall.SIGTERM}
	return l.code != timedOut && slices.Contains(stops, syscall.Signal(l.signal))
}

func (h *History) commandKey(command string) uint64 { return maphash.String(h.seed, oneLine(command)) }

func digestKey(digest string) uint64 {
	var key [8]byte
	_, _ = hex.Decode(key[:], []byte(digest)) // it was made or checked in this file
	return binary.BigEndian.Uint64(key[:])
}

// of returns the entries of a job. GNU parallel's logs have no digests, so the command is tried too.
func (h *History) of(job Identity) []done {
	if job.Digest != "" {
		if entries := h.withKey(digestKey(job.Digest)); len(entries) > 0 || job.Piped {
			return entries
		}
	}
	return h.withKey(h.commandKey(job.Command))
}

func (h *History) withKey(key uint64) []done {
	start, _ := slices.BinarySearchFunc(h.entries, key, func(d done, key uint64) int { return cmp.Compare(d.key, key) })
	length, _ := slices.BinarySearchFunc(h.entries[start:], key, func(d done, key uint64) int {
		if d.key == key {
			return -1
		}
		return 1
	})
	return h.entries[start : start+length]
}

// ClaimAt uses up an entry that has both the job's identity and its number, if there is one.
func (h *History) ClaimAt(job Identity, seq int) bool {
	entries := h.of(job)
	i, found := slices.BinarySearchFunc(entries, uint32(seq), func(d done, seq uint32) int { return cmp.Compare(d.seq, seq) })
	if !found || entries[i].claimed {
		return false
	}
	h.claim(&entries[i])
	return true
}

func (h *History) claim(entry *done) {
	entry.claimed = true
	if entry.failed {
		h.Failed++
	}
}

// Claim uses up any entry with the job's identity, if one is left.
func (h *History) Claim(job Identity) bool {
	entry := h.firstUnclaimed(job)
	if entry != nil {
		h.claim(entry)
	}
	return entry != nil
}

// Ahead tells whether the entry that Claim would use has a number after seq. It may then belong to
// a later job that looks the same.
func (h *History) Ahead(job Identity, seq int) bool {
	entry := h.firstUnclaimed(job)
	return entry != nil && entry.seq > uint32(seq)
}

func (h *History) firstUnclaimed(job Identity) *done {
	entries := h.of(job)
	if len(entries) == 0 {
		return nil
	}
	key := entries[0].key
	for i := h.passed[key]; i < len(entries); i++ {
		if !entries[i].claimed {
			return &entries[i]
		}
		if len(entries) > 1 {
			h.passed[key] = i + 1
		}
	}
	return nil
}
