package broker

import "context"

// Note leaves a line for those who follow a run, unless it is there already. It reports false if the
// run is closed.
func (b *Broker) Note(ctx context.Context, run int64, text string) (open bool, err error) {
	err = b.write(ctx, func(s session) (err error) {
		open, err = lockIfOpen(s, run)
		if err != nil || !open {
			return err
		}
		return s.insert("hocket_note", []string{"run", "text"}, [][]any{{run, shortened(text)}})
	})
	return open, err
}

// shortened makes text valid UTF-8 that fits in a key.
func shortened(text string) string {
	const most = 600
	runes := []rune(text)
	return string(runes[:min(len(runes), most)])
}

// Notes returns those of a run.
func (b *Broker) Notes(ctx context.Context, run int64) ([]string, error) {
	return query(ctx, b, itself[string], "SELECT text FROM hocket_note WHERE run = $1 ORDER BY text", run)
}
