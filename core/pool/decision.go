package pool

// Action is what a [Decision] tells the driver to do with a job.
type Action uint8

// Actions after which the job is still in the pool.
const (
	// None: there is nothing to do, and the decision names no job.
	None Action = iota
	// Start: run an attempt on Worker, and call [Rules.Finish] when it ends.
	Start
	// Enqueue: the job is admitted, and waits in the queue.
	Enqueue
	// Block: the queue is full. The submitter waits for the next decision about this job.
	Block
	// Admit: a blocked job is now in the queue, and its submitter may go on.
	Admit
	// Overdue: the attempt on Worker has run out of time. Make it stop.
	Overdue
	// Interrupt: the attempt on Worker belongs to a cancelled job. Make it stop.
	Interrupt
	// Retry: the attempt failed or timed out, and the job will start again.
	Retry
)

// Actions that end a job. Each job gets exactly one, which makes its ticket stale.
const (
	// Done: the attempt succeeded.
	Done Action = iota + Retry + 1
	// Fail: the last attempt failed.
	Fail
	// TimeOut: the last attempt was overdue.
	TimeOut
	// Expire: the job waited too long for a worker.
	Expire
	// Drop: the job was cancelled, or was still waiting when the pool stopped.
	Drop
	// Reject: the queue is full.
	Reject
	// Refuse: the pool is closed or stopped.
	Refuse
)

// Ticket names a job for as long as it is in the pool. The zero Ticket names none.
type Ticket struct {
	index      int32
	generation uint32
}

// Decision says what the driver must do with one job.
type Decision[J any] struct {
	Action Action
	Job    J
	Ticket Ticket
	// Worker, from 1, is the one that runs the attempt or has just finished it; otherwise 0.
	Worker int
	// Attempt is how many attempts have started, including the one that this decision starts.
	Attempt int
}
