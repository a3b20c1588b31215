package streaming

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hocket-dev/hocket/internal/engine/mr"
)

func TestLinesAreWholeHoweverTheyArrive(t *testing.T) {
	for size := 1; size < 12; size++ {
		var lines []string
		w := lineWriter{use: func(line []byte) error { lines = append(lines, string(line)); return nil }}
		for chunk := range slices.Chunk([]byte("one\r\n\ntwo\tx\nlast"), size) {
			_, _ = w.Write(chunk)
		}
		if err := w.Close(); err != nil || !slices.Equal(lines, []string{"one", "", "two\tx", "last"}) {
			t.Errorf("writes of %d bytes gave %q, %v", size, lines, err)
		}
	}
}

func TestALongLogIsPassedOnWholeAndOnlyItsEndIsHeld(t *testing.T) {
	var passed, all strings.Builder
	log := stderrLog{counters: new(mr.Counters), to: &passed}
	for i := range 3000 {
		line := fmt.Sprint("reporter:counter:no amount ", i)
		if i == 1000 {
			line = strings.Repeat("long", 3*heldSize)
		}
		fmt.Fprintln(&all, line)
		_ = log.add([]byte(line))
		if len(log.held) > 2*heldSize {
			t.Fatalf("%d bytes are held after line %d", len(log.held), i)
		}
	}
	if passed.String()+string(log.held) != all.String() || len(log.held) < heldSize {
		t.Errorf("%d bytes were passed on and %d held, of %d", passed.Len(), len(log.held), all.Len())
	}
}
