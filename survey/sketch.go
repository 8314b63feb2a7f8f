package survey

import (
	"cmp"
	"math"
	"slices"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/channels"
)

// sketch is what a pass over a file's points tells of where and when they were taken.
type sketch struct {
	points int64
	bounds box
	units  cloud.Units
	// first and last are the range of gps_time, without zeros. With none, first is the greater.
	first, last float64
	lines       []uint16 // the point_source_ids, which number the flight lines
	// samples has the points whose hashes are least, in that order. So two files sample the same of the points that they share.
	samples []sample
}

type sample struct {
	hash uint64
	x, y float64
}

const sampled = 1024

func newSketch(chunks cloud.Chunks) (*sketch, error) {
	s := &sketch{bounds: empty, first: math.Inf(1), last: math.Inf(-1)}
	below := uint64(math.MaxUint64)
	var lines [1 << 16]bool
	err := chunks(func(c *cloud.Cloud) error {
		s.points, s.units = s.points+int64(len(c.Points)), c.Source.Units
		for _, p := range c.Points {
			if !channels.Finite(p) {
				continue
			}
			s.bounds = s.bounds.hull(at(p[0], p[1]))
			if hash := channels.HashPlace(p); hash < below {
				if s.samples = append(s.samples, sample{hash, p[0], p[1]}); len(s.samples) >= 4*sampled {
					below = s.thin()
				}
			}
		}
		times, _ := c.Attribute("gps_time")
		for i := range times.Len() {
			if t := times.At(i); t != 0 && math.Abs(t) <= math.MaxFloat64 {
				s.first, s.last = min(s.first, t), max(s.last, t)
			}
		}
		sources, _ := c.Attribute("point_source_id")
		for i := range sources.Len() {
			lines[uint16(int64(sources.At(i)))] = true
		}
		return nil
	})
	s.thin()
	s.samples = slices.Clone(s.samples)
	for line, found := range &lines {
		if found {
			s.lines = append(s.lines, uint16(line))
		}
	}
	return s, err
}

// thin keeps the least samples, and returns the hash that a later one must be below.
func (s *sketch) thin() uint64 {
	slices.SortFunc(s.samples, func(a, b sample) int { return cmp.Compare(a.hash, b.hash) })
	s.samples = slices.Compact(s.samples)
	s.samples = s.samples[:min(len(s.samples), sampled)]
	return s.limit()
}

// limit returns the hash up to which every point is a sample.
func (s *sketch) limit() uint64 {
	if len(s.samples) < sampled {
		return math.MaxUint64
	}
	return s.samples[sampled-1].hash
}

func (s *sketch) timed() bool { return s.first <= s.last }

// footprint returns a function that says whether the file has points around a place. A strip that runs
// aslant fills little of its bounds.
func (s *sketch) footprint() func(sample) bool {
	const across = 16
	around := empty
	for _, p := range s.samples {
		around = around.hull(at(p.x, p.y))
	}
	square := func(p sample) [2]int {
		step := func(axis int, v float64) int {
			return int((v - around.Min[axis]) / (around.length(axis) + 1e-9) * across)
		}
		return [2]int{step(0, p.x), step(1, p.y)}
	}
	filled := map[[2]int]bool{}
	for _, p := range s.samples {
		filled[square(p)] = true
	}
	return func(p sample) bool { return around.holds(at(p.x, p.y)) && filled[square(p)] }
}

// coveredBy returns the share of its ground that another file covers, and the share where that has other points
// than its own. A buffer, a copy or an excerpt has the same.
func (s *sketch) coveredBy(other *sketch) (covered, anew float64) {
	var inReach, repeated float64
	inside := other.footprint()
	for _, p := range s.samples {
		if !inside(p) {
			continue
		}
		covered++
		if p.hash <= other.limit() {
			inReach++
		}
		if _, found := slices.BinarySearchFunc(other.samples, p.hash, func(q sample, hash uint64) int { return cmp.Compare(q.hash, hash) }); found {
			repeated++
		}
	}
	covered /= float64(max(len(s.samples), 1))
	return covered, covered * (1 - repeated/max(inReach, 1))
}

// sharedWith is coveredBy, for whichever of the two is covered more.
func (s *sketch) sharedWith(other *sketch) (covered, anew float64) {
	covered, anew = s.coveredBy(other)
	theirs, theirsAnew := other.coveredBy(s)
	return max(covered, theirs), max(anew, theirsAnew)
}

// sharesLineWith is true also if either has points whose line is not numbered.
func (s *sketch) sharesLineWith(other *sketch) bool {
	unnumbered := func(lines []uint16) bool { return len(lines) == 0 || lines[0] == 0 && len(lines) > 1 }
	return unnumbered(s.lines) || unnumbered(other.lines) || slices.ContainsFunc(s.lines, func(line uint16) bool {
		_, found := slices.BinarySearch(other.lines, line)
		return found
	})
}
