package parallel

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// The exit statuses beyond the count of failed jobs, which are GNU parallel's.
const (
	maxFailures = 101
	// StatusError is for anything that goes wrong outside the jobs.
	StatusError = 255
)

// Halt is the value of --halt: when to stop early. Its zero value never does.
type Halt struct {
	text string
	// now stops running jobs too.
	now bool
	// on is "fail", "success" or "done".
	on      string
	amount  float64
	percent bool
}

var (
	haltPattern = regexp.MustCompile(`^(now|soon),(fail|success|done)=(\d{1,9}|\d{1,3}(?:\.\d+)?%)$`)
	oldHalts    = map[string]string{"1": "soon,fail=1", "2": "now,fail=1", "-1": "soon,success=1", "-2": "now,success=1"}
)

// Set reads a rule such as now,fail=1 or soon,done=30%.
func (h *Halt) Set(text string) error {
	if text == "never" || text == "0" {
		*h = Halt{}
		return nil
	}
	if spelled, isOld := oldHalts[text]; isOld {
		text = spelled
	}
	match := haltPattern.FindStringSubmatch(text)
	if match == nil {
		return errors.New("write now or soon, then fail, success or done with a count or a share, such as now,fail=1 or soon,fail=20%")
	}
	number, percent := strings.CutSuffix(match[3], "%")
	amount, _ := strconv.ParseFloat(number, 64) // the pattern allows only numbers
	if amount == 0 || percent && amount > 100 {
		return errors.New("the count must be at least 1, and a share above 0% and at most 100%")
	}
	*h = Halt{text, match[1] == "now", match[2], amount, percent}
	return nil
}

func (h *Halt) String() string { return h.text }

// Type names the value in help.
func (*Halt) Type() string { return "WHEN" }

func (h *Halt) threshold(total int) int {
	if h.percent {
		return max(int(math.Ceil(h.amount*float64(total)/100)), 1)
	}
	return int(h.amount)
}

// reached tells whether the run must stop. The total matters only to a share.
func (h *Halt) reached(done, failed, total int) bool {
	switch h.on {
	case "fail":
		return failed >= h.threshold(total)
	case "success":
		return done-failed >= h.threshold(total)
	case "done":
		return done >= h.threshold(total)
	}
	return false
}

// status is that of a run which last halted.
func (h *Halt) status(last Outcome, failed, total int) int {
	switch {
	case h.on == "success":
		return 0
	case h.threshold(total) == 1 && last.TimedOut:
		return StatusError
	case h.threshold(total) == 1:
		return last.Code
	}
	return h.score(failed, total)
}

// score is the status of a run that went to its end: the share or the number of failed jobs.
func (h *Halt) score(failed, total int) int {
	if h.percent && h.on != "success" && total > 0 {
		return (failed*100 + total - 1) / total
	}
	return min(failed, maxFailures)
}
