package nodeloop

import "github.com/hocket-dev/hocket/internal/engine/kernel"

// CheckFailed says that a library's check has thrown the host's error of that number, and gives the check's own.
func (r *Run) CheckFailed(flow, place, text, number int32) int32 {
	r.At(flow, place)
	message := r.search.texts[text]
	r.checks = append(r.checks, r.kernel.CheckFailed(&kernel.Failure{
		Message: message, Cause: &thrown{number, message}, Place: r.origin.Place, Flow: r.origin.Flow,
	}))
	return int32(len(r.checks) - 1)
}

// Check gives a check that has failed.
func (r *Run) Check(number int32) *kernel.FailedCheck { return r.checks[number] }

// CheckBegins is [kernel.Kernel.CheckBegins].
func (r *Run) CheckBegins(place int32) { r.kernel.CheckBegins(r.search.places[place]) }

// CheckNeverRan is [kernel.Kernel.CheckNeverRan].
func (r *Run) CheckNeverRan(place int32) { r.kernel.CheckNeverRan(r.search.places[place]) }
