package folder

import (
	"strconv"
	"strings"
	"time"
)

// encodings are in order of preference.
var encodings = [...]struct{ name, suffix string }{{"br", ".br"}, {"zstd", ".zst"}, {"gzip", ".gz"}}

// precompressed returns the compressed sibling of a file that the client likes best, if any.
func (h *Handler) precompressed(name string, original *file, accepted []string, arrived time.Time) (best source, encoding string) {
	bestWeight := 0.0
	for i, candidate := range encodings {
		if original.seenSince(&original.lacked[i], arrived) {
			continue
		}
		weight := weightOf(candidate.name, accepted)
		if weight <= bestWeight {
			continue
		}
		age := time.Since(original.loaded)
		sibling, err := h.open(name+candidate.suffix, arrived)
		if err != nil {
			original.lacked[i].Store(int64(age))
			continue
		}
		if isOlder(sibling.modified, original.modified) {
			sibling.close()
			continue
		}
		best.close()
		best, encoding, bestWeight = sibling, candidate.name, weight
	}
	return best, encoding
}

// isOlder allows for compressors that copy the original's time without its fraction of a second.
func isOlder(sibling, original time.Time) bool {
	return sibling.Before(original) && !sibling.Equal(original.Truncate(time.Second))
}

// weightOf reads the q-value of an encoding from Accept-Encoding headers.
func weightOf(encoding string, accepted []string) (weight float64) {
	for _, header := range accepted {
		for element := range strings.SplitSeq(strings.ToLower(header), ",") {
			name, parameter, _ := strings.Cut(element, ";")
			q := 1.0
			if number, found := strings.CutPrefix(strings.TrimSpace(parameter), "q="); found {
				q, _ = strconv.ParseFloat(number, 64) // 0 if it is no number
			}
			switch strings.TrimSpace(name) {
			case encoding:
				return q
			case "*":
				weight = q
			}
		}
	}
	return weight
}

// encodingSuffix tells apart the tags of a file's compressed siblings, which have its time and may be of one size.
func encodingSuffix(name string) string {
	for _, encoding := range encodings {
		if strings.HasSuffix(name, encoding.suffix) {
			return encoding.suffix
		}
	}
	return ""
}
