package realm

import (
	"strings"

	"github.com/dop251/goja"

	"github.com/hocket-dev/hocket/internal/engine/kernel"
)

// account is what a function of Go touches, beyond what it tells the kernel or the memory by itself.
type account uint8

const (
	touchesUnknown account = iota // so a turn that calls it conflicts with every turn
	touchesNothing
	computes // reads its arguments, and gives something new
	readsInstance
	writesInstance
)

// accounts has the functions by name, and the methods by class, or by class and name.
var accounts = func() map[string]account {
	all := map[string]account{}
	add := func(a account, names string) {
		for name := range strings.FieldsSeq(names) {
			all[name] = a
		}
	}
	add(touchesNothing, `task spawn taskId join kill crash spin sleep until all race timeout assert invariant param random random.exp now
		choose remote shared mutex semaphore condition channel select pool resources dates
		Shared Mutex Semaphore Condition Channel Callback Resources Listener Socket Pool.submit Pool.map Pool.drain
		log info debug error warn write inspect format widthOf captureStackTrace
		work starter setCallback nextTick uncaught isProxy checkLength checkItems checkPattern checkFetch checkHeader parseDate parseURL
		caller callback callCount handsOut isAwaited checkBegins checkFailed excuseCheck abandonCheck libraryCallers consoleAssert then ran`)
	add(computes, "encodeText decodeText parseQuery parseMultipart digest hmac sameBytes environment plainHeaders")
	add(readsInstance, "URL.get")
	add(writesInstance, "URL.set")
	return all
}()

// callGo calls a function of Go, and notes what that touches. instance is the key of a method's.
func (m *memory) callGo(class string, instance kernel.Key, function func(Call) goja.Value, c Call) goja.Value {
	a := accounts[c.name]
	if class != "" {
		a = max(accounts[class], accounts[class+"."+c.name])
	}
	switch a {
	case touchesUnknown:
		m.unknown()
	case computes:
		for _, argument := range c.arguments {
			m.scan(argument)
		}
		result := function(c)
		m.freshTo(result, 3)
		return result
	case readsInstance:
		m.Kernel.Access(instance, kernel.Read)
	case writesInstance:
		m.Kernel.Access(instance, kernel.Write)
	}
	return function(c)
}
