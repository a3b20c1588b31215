package cluster

import (
	"context"
	"fmt"
	"strings"

	"github.com/hocket-dev/hocket/internal/cluster/broker"
)

// nameFailures says which of a run's commands failed, and which were cancelled as they ran.
func (c Client) nameFailures(ctx context.Context, run broker.Run) error {
	var failed, cancelled []int
	for records, err := range c.Broker.Troubled(ctx, run.ID) {
		record, _ := broker.LastFailure(records)
		switch {
		case err != nil:
			return err
		case record.Counts:
			failed = append(failed, record.Seq)
		case record.Outcome == broker.Cancelled && run.Verdict != "":
			cancelled = append(cancelled, record.Seq)
		}
	}
	if len(failed) > 0 {
		c.Say(fmt.Sprintf("%s failed; `hocket jobs show %d` says how", nameJobs(failed), run.ID))
	}
	if len(cancelled) > 0 {
		c.Say(fmt.Sprintf("%s did not finish; `hocket jobs show %d %d` prints what job %[3]d had printed",
			nameJobs(cancelled), run.ID, cancelled[0]))
	}
	return nil
}

// nameJobs gives "job 3", "jobs 3, 4 and 7", or the first few and a count.
func nameJobs(seqs []int) string {
	const most = 20
	names := strings.Fields(strings.Trim(fmt.Sprint(seqs[:min(len(seqs), most)]), "[]"))
	if len(seqs) == 1 {
		return "job " + names[0]
	} else if len(seqs) > most {
		names = append(names, fmt.Sprint(len(seqs)-most, " more"))
	}
	return "jobs " + strings.Join(names[:len(names)-1], ", ") + " and " + names[len(names)-1]
}
