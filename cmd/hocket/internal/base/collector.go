package base

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// garbageAllowed is how much garbage a small heap may gather between two collections.
const garbageAllowed = 48 << 20

// CollectRarely trades a little memory for speed. Interpreted code makes garbage fast and keeps little,
// so by default the collector would run hundreds of times a second, and hold up every core each time.
// A fixed GOGC would multiply a big heap too, so it is set anew after each collection.
func CollectRarely() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(min(800, max(100, 100*garbageAllowed/(live[0].Value.Uint64()+1)))))
	runtime.AddCleanup(new([32]byte), func(struct{}) { CollectRarely() }, struct{}{})
}
