package traffic

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/hocket-dev/hocket/internal/engine/units"
)

// Equal rows in two files prove little: two servers may each log a health check in the same second.
// Files overlap if their equal rows form a stretch of both, as rotation or a second export leaves them.

// candidate is a row that another file may have too.
type candidate struct {
	at, took    time.Duration
	digest      uint32
	file, index int32
}

func (a candidate) compare(b candidate) int {
	return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.took, b.took), cmp.Compare(a.digest, b.digest))
}

// overlap is what two files have in common.
type overlap struct {
	// shared counts equal rows, and single those of them that neither file repeats.
	shared, single int
	// The first and the last shared row, in each file.
	first, last [2]int
}

// dropOverlaps removes the rows that an earlier file has too.
func (r *Reader) dropOverlaps() {
	candidates, overlaps := r.candidates(), map[[2]int32]*overlap{}
	r.digests = nil
	eachRepeat(candidates, func(a, b []candidate) {
		pair := [2]int32{a[0].file, b[0].file}
		if overlaps[pair] == nil {
			overlaps[pair] = &overlap{first: [2]int{math.MaxInt, math.MaxInt}}
		}
		overlaps[pair].add(a, b)
	})
	maps.DeleteFunc(overlaps, func(pair [2]int32, o *overlap) bool { return !o.isStretchOf(r.files[pair[0]], r.files[pair[1]]) })
	if len(overlaps) == 0 {
		return
	}
	repeated := make([]bool, len(r.log.Requests))
	eachRepeat(candidates, func(a, b []candidate) {
		if overlaps[[2]int32{a[0].file, b[0].file}] != nil {
			for _, row := range b[:min(len(a), len(b))] {
				repeated[row.index] = true
			}
		}
	})
	pair := slices.MinFunc(slices.Collect(maps.Keys(overlaps)), func(a, b [2]int32) int { return slices.Compare(a[:], b[:]) })
	first, second := r.files[pair[0]].name, r.files[pair[1]].name
	r.log.note("files overlap, such as %s and %s, so %s counted once and not twice", first, second, units.Plural(r.remove(repeated), "row"))
}

// candidates lists the rows whose times lie within another file's, equal ones together and in order of reading.
func (r *Reader) candidates() (list []candidate) {
	if len(r.files) == 1 {
		return nil
	}
	// Lines can be compared only if they are written alike.
	alike := !slices.ContainsFunc(r.files, func(f *file) bool { return f.syntax != r.files[0].syntax })
	spans := make([][2]time.Duration, len(r.files))
	for i, f := range r.files {
		byTime := func(a, b Request) int { return cmp.Compare(a.At, b.At) }
		rows := r.log.Requests[f.first : f.first+f.count]
		spans[i] = [2]time.Duration{slices.MinFunc(rows, byTime).At, slices.MaxFunc(rows, byTime).At}
	}
	for i, f := range r.files {
		// Files that start earlier reach up to until, and the others start at from or later.
		until, from := time.Duration(math.MinInt64), time.Duration(math.MaxInt64)
		for other, span := range spans {
			if span[0] < spans[i][0] {
				until = max(until, span[1])
			} else if other != i {
				from = min(from, span[0])
			}
		}
		for index := f.first; index < f.first+f.count; index++ {
			request := r.log.Requests[index]
			row := candidate{at: request.At, took: request.Took, file: int32(i), index: int32(index)}
			if f.batch {
				row.at = 0 // it is the job's place
			}
			if alike {
				row.digest = r.digests[index]
			}
			if f.batch || request.At <= until || request.At >= from {
				list = append(list, row)
			}
		}
	}
	slices.SortFunc(list, func(a, b candidate) int {
		if a.at != b.at {
			return cmp.Compare(a.at, b.at)
		}
		return cmp.Or(a.compare(b), int(a.index-b.index))
	})
	return list
}

// eachRepeat calls use with the copies of a row in one file and those in a later one.
func eachRepeat(sorted []candidate, use func(a, b []candidate)) {
	var earlier [][]candidate
	for len(sorted) > 0 {
		n := 1
		for n < len(sorted) && sorted[n].file == sorted[0].file && sorted[n].compare(sorted[0]) == 0 {
			n++
		}
		if len(earlier) > 0 && earlier[0][0].compare(sorted[0]) != 0 {
			earlier = earlier[:0]
		}
		for _, copies := range earlier {
			use(copies, sorted[:n])
		}
		earlier = append(earlier, sorted[:n])
		sorted = sorted[n:]
	}
}

func (o *overlap) add(a, b []candidate) {
	n := min(len(a), len(b))
	o.shared += n
	if len(a) == 1 && len(b) == 1 {
		o.single++
	}
	for side, copies := range [2][]candidate{a, b} {
		// Where one file has more copies, nothing says which of them are shared.
		if len(copies) == n {
			o.first[side] = min(o.first[side], int(copies[0].index))
			o.last[side] = max(o.last[side], int(copies[n-1].index))
		}
	}
}

func (o *overlap) isStretchOf(a, b *file) bool {
	if !a.dated || !b.dated {
		return o.shared == max(a.count, b.count)
	}
	// An export by time may cut a log raggedly. Rows that are all alike must match closely.
	const manyRows = 10
	slack := o.shared / 100
	if 2*o.single > o.shared {
		slack = o.shared / 4
	}
	atEdges := true
	for side, f := range [2]*file{a, b} {
		if o.last[side]-o.first[side] >= o.shared+slack {
			return false
		}
		// A file that was cut may begin or end in the middle of a line.
		atEdges = atEdges && (o.first[side] <= f.first+1 || o.last[side] >= f.first+f.count-2)
	}
	return atEdges || o.shared >= min(manyRows, a.count, b.count)
}

// remove takes the marked requests out of their files, and counts them.
func (r *Reader) remove(marked []bool) int {
	l, kept := &r.log, 0
	for _, f := range r.files {
		first := kept
		for i := f.first; i < f.first+f.count; i++ {
			if marked[i] {
				continue
			}
			l.Requests[kept] = l.Requests[i]
			if l.columns != nil {
				l.columns[kept] = l.columns[i]
			}
			kept++
		}
		f.first, f.count = first, kept-first
	}
	l.Requests = l.Requests[:kept]
	return len(marked) - kept
}
