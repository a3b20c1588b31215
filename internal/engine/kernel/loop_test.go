package kernel

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"
)

// everyOrder runs a program under all its choices, by brute force, and gives the distinct stories.
func everyOrder(t *testing.T, program func(r *rig)) []string {
	stories := map[string]bool{}
	for prefixes := [][]int{nil}; len(prefixes) > 0; {
		prefix, made := prefixes[len(prefixes)-1], []int{}
		prefixes = prefixes[:len(prefixes)-1]
		r := newRig(t, chooserFunc(func(c Choice) int {
			if len(made) < len(prefix) {
				made = prefix[: len(made)+1 : len(made)+1]
				return made[len(made)-1]
			}
			for option := 1; option < c.Options; option++ {
				prefixes = append(prefixes, append(slices.Clone(made), option))
			}
			made = append(made, 0)
			return 0
		}))
		program(r)
		if story := r.story(); r.Failure() == nil || r.Failure().Kind != Void {
			stories[story] = true
		}
	}
	return slices.Sorted(maps.Keys(stories))
}

// call notes its arrival in lower case, its reply in upper case, and a loss with an exclamation mark.
func (r *rig) call(s *Service, name string, serve *Op) {
	s.Send(Request{Name: name, Handler: OpHandler{
		Serve: Lazy(func(*Task) *Op { r.note(name); return serve }),
		Reply: func(_ any, err error) {
			if err != nil {
				name += "!"
			}
			r.note(strings.ToUpper(name))
		},
	}})
}

func (r *rig) timer(name string, ms time.Duration) *Callback {
	return r.SetCallback("setTimeout", ms*time.Millisecond, Origin{}, func() { r.note(name) })
}

func TestTheOrdersThatEventsAndTimersCanTake(t *testing.T) {
	two := func(options ServiceOptions) func(*rig) {
		return func(r *rig) { s := r.NewService("", options); r.call(s, "a", Nothing); r.call(s, "b", Nothing) }
	}
	timed := func(within time.Duration, serve *Op) func(*rig) {
		return func(r *rig) {
			r.call(r.NewService("", ServiceOptions{Within: within * time.Millisecond}), "a", serve)
			r.timer("1", 10)
			r.timer("2", 20)
		}
	}
	for name, c := range map[string]struct {
		program func(*rig)
		want    string
	}{
		"free":                  {two(ServiceOptions{Within: Never}), "a|A|b|B a|b|A|B a|b|B|A b|B|a|A b|a|A|B b|a|B|A"},
		"ordered":               {two(ServiceOptions{Within: Never, Ordered: true}), "a|A|b|B a|b|A|B"},
		"fails":                 {func(r *rig) { r.call(r.NewService("", ServiceOptions{Within: Never, Fails: 1}), "a", Nothing) }, "A! a|A a|A!"},
		"timers overtake":       {timed(20, Nothing), "1|2|a|A 1|a|2|A 1|a|A|2 a|1|2|A a|1|A|2 a|A|1|2"},
		"within holds them":     {timed(19, Nothing), "1|a|A|2 a|1|A|2 a|A|1|2"},
		"a service takes time":  {timed(19, Sleep(15*time.Millisecond)), "a|1|A|2"},
		"timers of one instant": {func(r *rig) { r.timer("2", 5); r.timer("3", 5); r.timer("1", 0) }, "1|2|3"},
		"cleared and released": {func(r *rig) {
			r.timer("never", 1).Clear()
			r.timer("1", 2).Hold(false)
			r.timer("2", 3)
			r.timer("too late", 4).Hold(false)
		}, "1|2"},
	} {
		if got := strings.Join(everyOrder(t, c.program), " "); got != c.want {
			t.Errorf("%s:\ngot  %s\nwant %s", name, got, c.want)
		}
	}
}

func TestAServiceThatIsSlowerThanItsWithinIsAMistake(t *testing.T) {
	r := newRig(t, nil)
	r.call(r.NewService("", ServiceOptions{Within: time.Second}), "a", Sleep(time.Minute))
	r.expect(t, "a|a takes longer than its `within` allows; raise that, or let the service sleep less")
}

func TestAReleasedTimerRescuesNoTask(t *testing.T) {
	r := newRig(t, nil)
	r.timer("fired", 1).Hold(false)
	r.Spawn(Await, TaskOptions{})
	r.expect(t, "deadlock after 1 turn:\n  task 2 waits for a promise")
}

// lockServer answers a call named "lock" only while nobody holds the lock.
type lockServer struct {
	*rig
	service         *Service
	holder, waiting *RemoteCall
}

func (s *lockServer) Arrive(c *RemoteCall) {
	switch {
	case c.Name == "lock" && s.holder != nil:
		s.waiting = c
		c.BlockOn(s.holder)
		return
	case c.Name == "lock":
		s.holder = c
	case s.waiting != nil:
		s.note("blocked:", s.waiting.State() == Blocked)
		s.waiting.Answer(nil, nil)
		s.holder, s.waiting = s.waiting, nil
	default:
		s.holder = nil
	}
	c.Answer(nil, nil)
}

func (s *lockServer) Deliver(c *RemoteCall, _ any, _ error) {
	if c.Name == "lock" {
		s.note(c.Tag)
		s.service.Send(Request{Name: "unlock", Handler: s})
	}
}

func TestABlockedCallIsAnsweredInAnothersArrival(t *testing.T) {
	got := everyOrder(t, func(r *rig) {
		s := &lockServer{rig: r, service: r.NewService("", ServiceOptions{Within: Never})}
		s.service.Send(Request{Name: "lock", Handler: s, Tag: 1})
		s.service.Send(Request{Name: "lock", Handler: s, Tag: 2})
	})
	if want := []string{"1|2", "1|blocked: true|2", "2|1", "2|blocked: true|1"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

type echo struct{}

func (echo) Arrive(c *RemoteCall)            { c.Answer(nil, nil) }
func (echo) Deliver(*RemoteCall, any, error) {}

func TestAKernelThatIsResetAllocatesNothingForCallsAndTimers(t *testing.T) {
	var k Kernel
	allocations := testing.AllocsPerRun(10, func() {
		k.Reset(Options{})
		s := k.NewService("db", ServiceOptions{Within: time.Second})
		for range 6 {
			s.Send(Request{Handler: echo{}}).Declare(Access{Key: DataKey(1)})
			k.SetCallback("setTimeout", time.Millisecond, Origin{}, func() {})
		}
		if failure := k.Run(); failure != nil || k.Turns() != 18 {
			t.Fatal(failure, k.Turns())
		}
	})
	if allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}
