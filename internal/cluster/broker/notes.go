package broker

import "context"

// Note leaves a line for those who follow a run. It reports false if the line is there already, or
// the run is closed.
func (b *Broker) Note(ctx context.Context, run int64, text string) (bool, error) {
	const most = 600 // runes, which fit in a key of PostgreSQL's
	runes := []rune(text)
	added, err := b.exec(ctx,
		"INSERT INTO hocket_note SELECT id, $2 FROM hocket_run WHERE id = $1 AND verdict = '' ON CONFLICT DO NOTHING",
		run, string(runes[:min(len(runes), most)]))
	return added > 0, err
}

// Notes returns those of a run.
func (b *Broker) Notes(ctx context.Context, run int64) ([]string, error) {
	return query(ctx, b, itself[string], "SELECT text FROM hocket_note WHERE run = $1 ORDER BY text", run)
}
