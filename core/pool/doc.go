// Package pool runs jobs on a fixed number of workers.
//
// [Pool] runs Go functions on goroutines: [Pool.Go] for a plain job, [Submit] for a typed result
// and [Map] for a slice. [Resources] lends out things that are scarcer than workers.
//
// [Rules] is the pool as a plain state machine: events in, decisions out, time as an argument.
// Pool drives it, and so can whatever else runs jobs: processes, an event loop or a simulation.
//
// The rules:
//
//   - A job starts at once if a worker is free, on the free worker with the lowest number.
//   - Otherwise it waits in a first-in first-out queue that holds exactly [Config.Queue] jobs.
//   - When the queue is full, the job is rejected, or its submitter blocks until there is room.
//     Blocked submitters are admitted in order of arrival.
//   - A job that has waited for [Config.QueueTimeout], blocked or queued, ends without running.
//   - An attempt that has run for [Config.Timeout] is told to stop. It keeps its worker until it
//     really ends, and then counts as timed out whatever its result.
//   - A failed or timed-out attempt is retried while attempts remain. The job waits out its backoff
//     without a worker, then goes to the back of the line. A retry is never rejected.
package pool
