package nodeloop

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// host stands in for Node. Its body makes as many calls as calls says, and returns at the last reply.
func host(options Options, calls func() int) Result {
	s := Start(options)
	defer s.Close()
	name, none, waiting := s.Text("db.read"), s.Text("null"), 0
	for {
		switch order := s.Next(); order & 7 {
		case Over:
			return s.Result
		case Begin:
			service := s.Run.Service(name, 1e300, false, 0)
			waiting = calls()
			for range waiting {
				s.Run.Call(service, name, 0)
			}
		case Fire:
			s.Run.Settle(int32(order>>3), false, 0)
		case Reply:
			waiting--
			if waiting == 0 {
				s.Run.Return()
			}
		case Finish:
			s.Run.Outcome(none, false)
		}
	}
}

func TestAHostGetsEveryOrderOfItsCalls(t *testing.T) {
	// Three calls have 6! / 2^3 orders.
	if report := host(Options{}, func() int { return 3 }).Report; report.Verdict != "pass" || report.Schedules != 90 {
		t.Error(report.Message)
	}
}

func TestAHostThatGoesAnotherWayGetsNoVerdict(t *testing.T) {
	runs := 0
	result := host(Options{}, func() int { runs++; return 3 + runs/50 })
	if result.Report.Verdict != "" || !strings.Contains(result.Mistake, "before, it made 3 remote calls") {
		t.Errorf("%+v", result)
	}
}

func TestTheEngineLinksNothingThatIsSlowToStart(t *testing.T) {
	list := exec.Command("go", "list", "-deps", "../../../npm/engine")
	list.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	packages, err := list.Output()
	if heavy := regexp.MustCompile(`(?m)^(regexp|math/big|net|.*goja|.*esbuild.*)$`).FindAll(packages, -1); err != nil || heavy != nil {
		t.Errorf("%q %v", heavy, err)
	}
}
