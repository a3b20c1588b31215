package module

import (
	"cmp"
	"math"
	"strings"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
	"github.com/hocket-dev/hocket/internal/taskfile"
	"github.com/hocket-dev/hocket/internal/taskfile/realm"
)

var asyncFunctions = functions{
	"remote": func(r *Run, c realm.Call) goja.Value {
		target := c.Argument(0, "service")
		if _, ok := target.Value.(*goja.Object); !ok {
			target.Refuse("an object with methods, or a function")
		}
		name := realm.AskSource[string](r.Runtime, "nameOfService", r.Here(), "")
		service := r.newService(c.Argument(1, "options"), cmp.Or(name, target.Stem(), "remote"))
		handoutsFor := r.Function("remote", func(c realm.Call) goja.Value {
			return r.CallLibrary("handouts", "handoutsFor", c.Argument(0, "link").Value)
		})
		return r.CallLibrary(realm.Shared+"remote", "remote", target.Value, r.Value(service.Name()), r.sender(service), handoutsFor)
	},
	"choose": func(r *Run, c realm.Call) goja.Value {
		options := c.Argument(0, "options").List()
		if len(options) == 0 {
			c.Argument(0, "options").Refuse("an array of at least one")
		}
		value := options[r.Kernel.Choose(kernel.ValueChoice, len(options))].Value
		r.Kernel.Chose(value, r.Here)
		return value
	},
	"mockFetch":  mockFetch,
	"taskSignal": func(r *Run, _ realm.Call) goja.Value { return r.TaskSignal() },
}

// newService reads the options of remote.
func (r *Run) newService(options realm.Argument, name string) *kernel.Service {
	s := options.Settings("within", "ordered", "fails", "name")
	return r.Kernel.NewService(cmp.Or(s.Get("name").Name(), name), kernel.ServiceOptions{
		Within:  s.Get("within").Or(math.Inf(1)).Duration(),
		Ordered: s.Get("ordered").Boolean(),
		Fails:   s.Get("fails").Or(0).Integer(0, math.MaxInt),
	})
}

// sender gives the Send of sharedjs/remote.ts.
func (r *Run) sender(service *kernel.Service) goja.Value {
	return r.Function("remote", func(c realm.Call) goja.Value {
		work, pack := c.Argument(1, "work").Callable(), c.Argument(3, "pack").Callable()
		request := kernel.Request{Name: c.Argument(0, "name").Text()}
		if r.Kernel.Tracing() {
			var words []string
			for _, argument := range c.Argument(2, "arguments").List() {
				words = append(words, r.Show(argument.Value))
			}
			request.Arguments = taskfile.Clip(strings.Join(words, ", "), 80)
		}
		return r.Remote(service, request, kernel.AndThen(r.Invoke(work), func(_ *kernel.Task, result any) *kernel.Op {
			value := r.Value(result)
			if _, isObject := value.(*goja.Object); !isObject {
				return kernel.Done(value, nil)
			}
			return kernel.Done(r.Call(pack, value))
		}))
	})
}
