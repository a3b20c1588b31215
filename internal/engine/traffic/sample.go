package traffic

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/exact"
)

// Sample is a made-up log, always the same: ten minutes of a shop that gets 5 requests a second, but
// for three rushes of 15 seconds.
func Sample() string {
	var text strings.Builder
	text.WriteString("time,path,ms\n")
	random, opening := rand.New(rand.NewPCG(7, 7)), time.Date(2026, time.March, 14, 9, 0, 0, 0, time.UTC)
	exponential := func(mean float64) float64 { return float64(-exact.Log(1-random.Float64()) * mean) }
	rushes := map[int]float64{8: 45, 21: 80, 33: 60} // requests a second, by the quarter of a minute
	for at := 0.0; at < 600; at += exponential(1 / max(5, rushes[int(at/15)])) {
		path, took := "/browse", 40+exponential(80)
		if random.IntN(4) == 0 {
			path, took = "/checkout", 200+exponential(300)
		}
		fmt.Fprintf(&text, "%s,%s,%.0f\n", opening.Add(time.Duration(at*1e9)).Format("2006-01-02T15:04:05.000Z"), path, took)
	}
	return text.String()
}
