package mr

// Counters are the figures of an attempt, or the sums over those attempts of a job that counted.
type Counters struct {
	// Bytes and Records measure the input of map, and Emitted counts the pairs it gave.
	Bytes   int64 `json:"bytes,omitempty"`
	Records int64 `json:"records,omitempty"`
	Emitted int64 `json:"emitted,omitempty"`
	// Skipped counts bad records. FirstSkipped is the error of the first.
	Skipped      int64  `json:"skipped,omitempty"`
	FirstSkipped string `json:"firstSkipped,omitempty"`
	// Shuffled counts the pairs that were left after combine, and went to reducers.
	Shuffled      int64 `json:"shuffled,omitempty"`
	ShuffledBytes int64 `json:"shuffledBytes,omitempty"`
	Spills        int64 `json:"spills,omitempty"`
	// Keys counts what reduce was given, and Results what it gave.
	Keys    int64 `json:"keys,omitempty"`
	Results int64 `json:"results,omitempty"`
	// Custom holds the job's own counters, by group and then by name.
	Custom map[string]map[string]int64 `json:"custom,omitempty"`
}

// Count adds to one of the job's own counters.
func (c *Counters) Count(group, name string, amount int64) {
	if c.Custom == nil {
		c.Custom = map[string]map[string]int64{}
	}
	if c.Custom[group] == nil {
		c.Custom[group] = map[string]int64{}
	}
	c.Custom[group][name] += amount
}

// Add adds in the counters of a later task.
func (c *Counters) Add(later Counters) {
	c.Bytes += later.Bytes
	c.Records += later.Records
	c.Emitted += later.Emitted
	c.Skipped += later.Skipped
	c.Shuffled += later.Shuffled
	c.ShuffledBytes += later.ShuffledBytes
	c.Spills += later.Spills
	c.Keys += later.Keys
	c.Results += later.Results
	if c.FirstSkipped == "" {
		c.FirstSkipped = later.FirstSkipped
	}
	for group, counters := range later.Custom {
		for name, amount := range counters {
			c.Count(group, name, amount)
		}
	}
}
