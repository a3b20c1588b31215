package supervisor

import (
	"fmt"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/dustin/go-humanize"
)

const (
	memoryInterval = 25 * time.Millisecond
	// maxStack is for one goroutine. Go's own limit of 1 GB takes seconds to reach.
	maxStack = 256 << 20
)

// WatchMemory calls full, once, when more than limit bytes are in use after a collection. If the
// process goes on to half as much again, garbage included, it crashes. It never returns.
func (c *Child) WatchMemory(limit int64, full func(cause error)) {
	limit = min(limit, 1<<60)
	debug.SetMaxStack(maxStack)
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), limit+limit/4))
	samples := []metrics.Sample{
		{Name: "/memory/classes/heap/stacks:bytes"}, {Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/objects:bytes"},
	}
	over := fmt.Sprintf("over %s of memory (--max-memory)", humanize.IBytes(uint64(limit)))
	for range time.Tick(memoryInterval) {
		metrics.Read(samples)
		stacks, live, objects := int64(samples[0].Value.Uint64()), int64(samples[1].Value.Uint64()), int64(samples[2].Value.Uint64())
		switch {
		case stacks+objects > limit+limit/2 && stacks > objects:
			c.Crash("code or data that nests too deep took " + over)
		case stacks+objects > limit+limit/2:
			c.Crash("the handlers took " + over)
		case stacks+live > limit && full != nil:
			full(fmt.Errorf("the handlers hold %s, as when a module variable only grows", over))
			full = nil
		}
	}
}
