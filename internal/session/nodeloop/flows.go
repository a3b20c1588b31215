package nodeloop

import "github.com/hocket-dev/hocket/internal/engine/kernel"

// At says in which flow and at which place the JavaScript stands, for whatever the host reports next.
// Flow 0 is the body itself. Only a traced run has others.
func (r *Run) At(flow, place int32) {
	r.origin = r.flows[flow]
	r.origin.Place = r.search.places[place]
}

// Serve begins the flow of the service whose call is arriving, and gives its number.
func (r *Run) Serve() int32 {
	call := r.kernel.Current()
	return r.addFlow(call, r.kernel.RootFlow(call))
}

// Enter begins the flow of an async function, and gives its number.
func (r *Run) Enter(name int32) int32 {
	return r.addFlow(r.origin.Owner, r.origin.Flow.Call(r.search.texts[name], r.origin.Place))
}

func (r *Run) addFlow(owner *kernel.Task, flow *kernel.Flow) int32 {
	r.flows = append(r.flows, kernel.Origin{Owner: owner, Flow: flow})
	return int32(len(r.flows) - 1)
}

// Await says that the flow waits for a promise that was made at a place.
func (r *Run) Await(madeAt int32) { r.origin.Flow.Await(r.origin.Place, r.search.places[madeAt]) }

// Resume says that the flow's wait is over.
func (r *Run) Resume() { r.origin.Flow.Resume() }

// Leave says that the function of a flow from [Run.Enter] has returned or thrown.
func (r *Run) Leave() { r.origin.Flow.End() }
