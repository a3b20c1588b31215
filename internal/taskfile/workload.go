package taskfile

import (
	"sync/atomic"

	"github.com/hocket-dev/hocket/internal/engine/traffic"
)

// Workload is a log whose arrivals a program may replay. Runs side by side may share it.
type Workload struct {
	// Log was read with [traffic.Options.ForProgram].
	Log *traffic.Log
	// Used says that some run has asked for it.
	Used atomic.Bool
}
