package headerless

import (
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/pointfile"
)

// The columns of a cloud differ in their ranges, and in whether they are whole numbers. So each
// value is given a kind, and the kinds repeat with the length of a row, in any order of points. The
// period that predicts them best is that length, or a multiple of it if the points have a rhythm
// of their own, as those of a sensor with several beams do.
const (
	maxPeriod = 32
	leastRows = 4
	ranges    = 8
	nanKind   = 2 * ranges // after each range, whole or not
	maxKinds  = nanKind + 1

	// Evidence is the logarithm of the odds for a period over the usual one.
	someEvidence  = 5
	plainEvidence = 50
)

// columns returns the usual number, or another that the values plainly show. If they only cast
// doubt on the usual number, it is an error.
func (s sample) columns(usual int) (int, error) {
	k := s.kinds()
	var cost [maxPeriod + 1]float64
	best := usual
	cost[usual] = k.cost(usual)
	for period := 1; period <= maxPeriod; period++ {
		cost[period] = k.cost(period)
		if cost[period] < cost[best] && len(s.values) >= leastRows*period {
			best = period
		}
	}
	// A period must also beat having none, and a blind guess at each kind.
	blind := float64(len(k.of)) * math.Log(float64(max(k.used, 1)))
	evidence := min(cost[usual], cost[1], blind) - cost[best]
	if best < 3 || evidence < someEvidence || best%usual == 0 && k.coherent(usual, best) {
		return usual, s.checkCoordinates(usual)
	}
	// The row is the shortest part of the period that predicts nearly as well.
	row := 3
	for best%row != 0 || row < best && (cost[row]-cost[best] > 0.1*(cost[1]-cost[best]) || !k.coherent(row, best)) {
		row++
	}
	doubtful := evidence < plainEvidence || row%usual == 0
	for part := 3; part < row; part++ {
		doubtful = doubtful || row%part == 0 && k.coherent(part, row)
	}
	if err := s.checkCoordinates(row); err != nil || !doubtful {
		return row, err
	}
	return 0, pointfile.AtByte(0, pointfile.ErrAmbiguous,
		"the %v values seem to be in rows of %d, not of %d: say which with cloud.WithColumns(%[2]d) or cloud.WithColumns(%[3]d)",
		s.typ, row, usual)
}

func (s sample) checkCoordinates(columns int) error {
	if !s.isNoise(columns) {
		return nil
	}
	return pointfile.AtByte(0, pointfile.ErrAmbiguous,
		"the bytes are not little-endian float32 or float64 coordinates; if they are, give cloud.WithColumns")
}

// kinds has a number for each value of a sample.
type kinds struct {
	of    []uint8
	first int
	used  int // how many kinds occur
}

func (s sample) kinds() kinds {
	sorted := slices.DeleteFunc(slices.Clone(s.values), math.IsNaN)
	slices.Sort(sorted)
	var bounds []float64
	for i := 1; i < ranges && len(sorted) > 0; i++ {
		bounds = append(bounds, sorted[i*len(sorted)/ranges])
	}
	k := kinds{of: make([]uint8, len(s.values)), first: s.first}
	for i, v := range s.values {
		kind, _ := slices.BinarySearch(bounds, v)
		if math.IsNaN(v) {
			kind = nanKind
		} else if v == math.Floor(v) {
			kind += ranges
		}
		k.of[i] = uint8(kind)
	}
	for _, count := range k.tallies(1)[0].counts {
		k.used += min(count, 1)
	}
	return k
}

// tally counts the kinds at one place in a period.
type tally struct {
	counts [maxKinds]int
	total  int
}

func (k kinds) tallies(period int) []tally {
	list := make([]tally, period)
	place := k.first % period
	for _, kind := range k.of {
		list[place].counts[kind]++
		list[place].total++
		place++
		if place == period {
			place = 0
		}
	}
	return list
}

// cost is the Krichevsky-Trofimov length, in nats, of the kinds given their places in a period. A
// longer period pays for having more to learn, so chance does not favour it.
func (k kinds) cost(period int) (nats float64) {
	// logRising is the logarithm of from·(from+1)·…, with n factors.
	logRising := func(from float64, n int) float64 {
		end, _ := math.Lgamma(from + float64(n))
		start, _ := math.Lgamma(from)
		return end - start
	}
	for _, t := range k.tallies(period) {
		nats += logRising(float64(max(k.used, 1))/2, t.total)
		for _, count := range t.counts {
			nats -= logRising(0.5, count)
		}
	}
	return nats
}

// coherent reports whether rows that divide a period could all be points: at least two of their
// x, y and z are of like kinds from one row to the next.
func (k kinds) coherent(row, period int) bool {
	list := k.tallies(period)
	unlike := 0
	for axis := range 3 {
		for place := axis + row; place < period; place += row {
			if distance(list[axis], list[place]) > 0.5 {
				unlike++
				break
			}
		}
	}
	return unlike < 2
}

// distance is the share of one tally that would have to change kind to match the other. It leaves
// out NaN, since a sensor may lose points in a rhythm.
func distance(a, b tally) (share float64) {
	totalA, totalB := a.total-a.counts[nanKind], b.total-b.counts[nanKind]
	for kind := 0; kind < nanKind && totalA > 0 && totalB > 0; kind++ {
		share += math.Abs(float64(a.counts[kind])/float64(totalA) - float64(b.counts[kind])/float64(totalB))
	}
	return share / 2
}
