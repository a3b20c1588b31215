package message

import (
	"io"
	"strings"
	"testing"

	"github.com/hocket-dev/hocket/internal/cluster/broker"
	"github.com/hocket-dev/hocket/internal/engine/mr/tracker"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAPayloadLeavesItsRowOnlyWhenItIsTooBig(t *testing.T) {
	store := new(broker.Broker).Blobs(broker.Run{Folder: t.TempDir()})
	for _, size := range []int{0, 1, MostInline, MostInline + 1, 10 * MostInline} {
		text := strings.Repeat("abc", size)[:size]
		writer := NewPayloadWriter(t.Context(), store, "blob")
		must(io.WriteString(writer, text[:size/2]))
		must(io.WriteString(writer, text[size/2:]))
		stored := must(writer.Finish())
		var back strings.Builder
		err := stored.CopyTo(t.Context(), store, &back)
		if err != nil || back.String() != text || (stored.Blob != "") != (size > MostInline) {
			t.Errorf("%d bytes came back as %d from the blob %q: %v", size, back.Len(), stored.Blob, err)
		}
	}
}

func TestATaskIsFoundFromItsNumber(t *testing.T) {
	for _, task := range []tracker.Task{{Phase: tracker.Map}, {Phase: tracker.Map, Index: 9}, {Phase: tracker.Reduce}} {
		if got := TaskOf(SeqOf(task)); got != task {
			t.Errorf("%v came back as %v", task, got)
		}
	}
}
