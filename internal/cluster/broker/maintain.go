package broker

import "context"

// reapEvery is what a dead worker's job may wait beyond its lease.
const reapEvery = Beat / 4

// Maintain does the work that belongs to no one process, until stop is called or ctx ends. Every
// process that waits or works takes part. say gets the attempts that are found lost, and each cause
// of failure once.
func (b *Broker) Maintain(ctx context.Context, say func(line string)) (stop func()) {
	logged := func(steps ...func(context.Context) error) func(context.Context) {
		var said string
		return func(ctx context.Context) {
			for _, step := range steps {
				err := step(ctx)
				if err != nil && ctx.Err() == nil && err.Error() != said {
					said = err.Error()
					say(said)
				}
			}
		}
	}
	deliveries := func(ctx context.Context) error { return b.delivery.maintain(ctx, false) }
	stopReaping := Every(ctx, reapEvery, logged(newReaper(b, say).reap))
	stopOthers := Every(ctx, Beat, logged(b.helpClear, b.closeAgain, deliveries))
	return func() {
		stopReaping()
		stopOthers()
	}
}
