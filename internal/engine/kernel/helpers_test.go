package kernel

import (
	"fmt"
	"strings"
	"testing"
)

// rig is a kernel whose tasks note what happens.
type rig struct {
	*Kernel
	notes []string
}

func newRig(t *testing.T, chooser Chooser) *rig {
	r := &rig{Kernel: New(Options{Chooser: chooser})}
	t.Cleanup(r.Close)
	return r
}

func (r *rig) note(what ...any) { r.notes = append(r.notes, strings.TrimSpace(fmt.Sprintln(what...))) }

// task starts a task whose do performs an operation, and gives its result or its error.
func (r *rig) task(name string, body func(do func(*Op) any)) *Task {
	return r.Spawn(Func(func(c *Coroutine) (any, error) {
		body(func(op *Op) any {
			value, err := c.Do(op)
			if err != nil {
				return err
			}
			return value
		})
		return nil, nil
	}), TaskOptions{Name: name})
}

// story runs the kernel, and gives the notes and then the failure.
func (r *rig) story() string {
	if failure := r.Run(); failure != nil {
		r.note(failure)
	}
	return strings.Join(r.notes, "|")
}

func (r *rig) expect(t *testing.T, want string) {
	t.Helper()
	if got := r.story(); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

type chooserFunc func(Choice) int

func (f chooserFunc) Choose(choice Choice) int { return f(choice) }
