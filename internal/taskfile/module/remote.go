package module

import (
	"cmp"
	"math"
	"regexp"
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
		service := r.newService(c.Argument(1, "options"), cmp.Or(r.nameInSource(), target.Stem(), "remote"))
		return r.CallLibrary(realm.Shared+"remote", "remote", target.Value, r.Value(service.Name()), r.sender(service))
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

var assignsRemote = regexp.MustCompile(`([\pL\d_$]+)\s*(?::[^=]+=|[=:])\s*(?:\w+\.)?remote\b`)

// nameInSource is the variable or the property that this call of remote is assigned to.
func (r *Run) nameInSource() string {
	place := r.Here()
	line, name := r.Program.Line(place), ""
	for _, found := range assignsRemote.FindAllStringSubmatchIndex(line, -1) {
		if name == "" || found[0] < place.Column {
			name = line[found[2]:found[3]]
		}
	}
	return name
}

// sender gives the function with which lib/remote.ts makes a call.
func (r *Run) sender(service *kernel.Service) goja.Value {
	return r.Function("remote", func(c realm.Call) goja.Value {
		method, self := c.Argument(1, "method").Callable(), c.Argument(2, "self").Value
		var arguments []goja.Value
		for _, argument := range c.Argument(3, "arguments").List() {
			arguments = append(arguments, argument.Value)
		}
		bound := func(_ goja.Value, arguments ...goja.Value) (goja.Value, error) { return method(self, arguments...) }
		request := kernel.Request{Name: c.Argument(0, "name").Text()}
		if r.Kernel.Tracing() {
			var words []string
			for _, argument := range arguments {
				words = append(words, r.Show(argument))
			}
			request.Arguments = taskfile.Clip(strings.Join(words, ", "), 80)
		}
		return r.Remote(service, request, kernel.AndThen(r.Invoke(bound, arguments...), r.copied))
	})
}

func (r *Run) copied(_ *kernel.Task, result any) *kernel.Op {
	value := r.Value(result)
	if _, isObject := value.(*goja.Object); !isObject {
		return kernel.Done(value, nil)
	}
	return kernel.Done(r.Try(func() goja.Value { return r.CallLibrary(realm.Shared+"remote", "copy", value) }))
}
