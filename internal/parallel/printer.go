package parallel

import (
	"cmp"

	"github.com/hocket-dev/hocket/internal/parallel/joblog"
	"github.com/hocket-dev/hocket/internal/parallel/template"
)

// maxWaiting bounds the jobs that wait under KeepOrder for an earlier one to finish.
const maxWaiting = 20_000

// printer delivers output and then logs its job, so that a logged job's output is never missing.
// It writes on a goroutine of its own: a slow reader must not keep the run from enforcing time-outs
// or heeding signals.
//
// Its methods need the loop's mutex. The loop passes outbox on to queue.
type printer struct {
	outlet
	log                    *joblog.Log
	table                  *table
	keepOrder, echo, files bool

	// inOrder is the jobs that have started and not yet been printed, under KeepOrder.
	inOrder []*task
	outbox  []func() error
	queue   chan func() error
}

// serve runs writes until there are no more. After one has failed, nothing more is printed or logged.
func (p *printer) serve() {
	var err error
	for write := range p.queue {
		if err == nil {
			err = write()
			if err != nil {
				p.fail(err)
			}
		}
	}
}

// finish passes on the writes that are left, and then ends serve.
func (p *printer) finish() {
	for _, write := range p.outbox {
		p.queue <- write
	}
	close(p.queue)
}

// behind tells whether starting more jobs would only pile up output.
func (p *printer) behind() bool { return len(p.outbox) > 0 || len(p.inOrder) >= maxWaiting }

func (p *printer) post(write func() error) {
	if len(p.outbox) == 0 {
		select {
		case p.queue <- write:
			return
		default:
		}
	}
	p.outbox = append(p.outbox, write)
}

// say writes a line to standard error, between the output of jobs.
func (p *printer) say(line string) {
	p.post(func() error {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		return p.deliver(p.stderr, []byte(line+"\n"))
	})
}

// warnNow is for other goroutines than the loop's, and needs no mutex. It waits for a job's output to be out.
func (p *printer) warnNow(text string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	_ = p.deliver(p.stderr, []byte("hocket: "+text+"\n")) // the run can do without
}

// saves tells whether a job's output goes to files.
func (p *printer) saves(t *task) bool { return t.Results != "" || p.table != nil || p.files }

// begin is called once for a job, before its first attempt.
func (p *printer) begin(t *task) {
	t.stdout.init(&p.outlet, p.stdout)
	t.stderr.init(&p.outlet, p.stderr)
	if p.keepOrder {
		p.inOrder = append(p.inOrder, t)
	}
	if len(p.inOrder) <= 1 {
		p.open(t)
	}
}

// open lets a job's output out while it runs, if the grouping allows that.
func (p *printer) open(t *task) {
	if p.grouping == ByJob || p.saves(t) {
		return
	}
	command := template.InSlot(t.Tag+t.Command, t.slot)
	t.opened = true
	p.post(func() error {
		p.mutex.Lock()
		err := p.echoCommand(command)
		p.mutex.Unlock()
		return cmp.Or(err, t.stdout.goLive(), t.stderr.goLive())
	})
}

func (p *printer) echoCommand(command string) error {
	if !p.echo {
		return nil
	}
	return p.deliver(p.stdout, []byte(command+"\n"))
}

// end is called once a job is over, whether it finished or not.
func (p *printer) end(t *task) {
	t.over = true
	if !p.keepOrder {
		p.postPrint(t)
		return
	}
	for len(p.inOrder) > 0 && p.inOrder[0].over {
		first := p.inOrder[0]
		p.inOrder[0], p.inOrder = nil, p.inOrder[1:]
		p.postPrint(first)
	}
	if len(p.inOrder) > 0 && !p.inOrder[0].opened {
		p.open(p.inOrder[0])
	}
}

// postPrint does not wake the printer for a job that leaves nothing to print, save or log.
func (p *printer) postPrint(t *task) {
	if t.stdout.size+t.stderr.size > 0 || t.opened || p.saves(t) || p.echo || p.log != nil {
		p.post(func() error { return p.print(t) })
	}
}

// print drops the output of a job that was stopped early. It is not logged, so it will run again.
func (p *printer) print(t *task) (err error) {
	if !t.finished {
		t.stdout.held.Reset()
		t.stderr.held.Reset()
		return nil
	}
	if t.Results != "" {
		err = saveResults(t)
	} else if p.files {
		err = saveInFile(t, p.store.Dir)
	}
	entry := joblog.Entry{
		Seq: t.Seq, Host: t.outcome.Host, Result: t.outcome.Result, Sent: t.sent, Received: t.stdout.size,
		Command: t.command(), Digest: t.Digest,
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.table != nil {
		err = cmp.Or(err, p.table.add(t, entry))
	}
	if !t.opened {
		err = cmp.Or(err, p.echoCommand(template.InSlot(t.Tag+t.Command, t.slot)))
	}
	err = cmp.Or(err, t.stdout.flush(), t.stderr.flush())
	if err != nil || p.log == nil {
		return err
	}
	return p.log.Add(entry)
}
