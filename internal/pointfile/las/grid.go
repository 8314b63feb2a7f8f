package las

import (
	"math"

	"github.com/golattice/go-lattice/internal/pointfile"
)

// grid maps stored numbers to values.
type grid struct{ scale, offset float64 }

var unscaled = grid{scale: 1}

// value rounds twice, as other readers do. The conversion forbids a fused multiply-add.
func (g grid) value(stored float64) float64 { return float64(stored*g.scale) + g.offset }

// nearest returns the integer whose value is closest to v.
func (g grid) nearest(v float64) float64 { return math.RoundToEven((v - g.offset) / g.scale) }

// reach bounds the values of the stored numbers up to most.
func (g grid) reach(most float64) float64 {
	return float64(most*math.Abs(g.scale)) + math.Abs(g.offset)
}

func (g grid) usable() bool { return g.scale != 0 && g.reach(1<<31) <= math.MaxFloat64 }

// separates reports whether nearest undoes value, for all integers up to most.
func (g grid) separates(most float64) bool { return math.Abs(g.scale) > g.reach(most)*0x1p-51 }

// span is the range of one coordinate.
type span struct{ lo, hi float64 }

func (g grid) holds(v float64) bool {
	n := g.nearest(v)
	return n >= math.MinInt32 && n <= math.MaxInt32
}

// noise is how far float64 arithmetic alone may move a value in s.
func (g grid) noise(s span) float64 { return max(-s.lo, s.hi, math.Abs(g.offset)) * 0x1p-50 }

// rounds reports whether g moves a coordinate of the cloud, which lies in s.
func (p *plan) rounds(g grid, axis int, s span) bool {
	return p.whole.Any([4]any{"rounds", axis, g, s}, func() bool {
		return g.moves(p.batch.Points, axis, g.noise(s))
	})
}

func (g grid) moves(points [][3]float64, axis int, noise float64) bool {
	for i := range points {
		v := points[i][axis]
		if off := g.value(g.nearest(v)) - v; off > noise || off < -noise {
			return true
		}
	}
	return false
}

// measure returns the span of each coordinate, or an error if any is not finite.
func (p *plan) measure() ([3]span, error) {
	points := p.batch.Points
	e := pointfile.Fold(p.whole, "extent", func() extent { return extentOf(points) }, extent.with)
	switch {
	case e.notFinite > 0:
		first := p.whole.First("not finite", func(i int) bool { return !finite(&points[i]) })
		return e.spans, pointfile.Unwritable("LAS cannot store points that are not finite, and the cloud has %d, the first at index %d; "+
			"leave them out with Cloud.Finite", e.notFinite, first)
	case p.whole.Count() == 0:
		return [3]span{}, nil
	}
	return e.spans, nil
}

type extent struct {
	spans     [3]span
	notFinite int
}

func finite(p *[3]float64) bool { return !math.IsNaN(p[0]*0 + p[1]*0 + p[2]*0) }

func extentOf(points [][3]float64) extent {
	none := span{math.Inf(1), math.Inf(-1)}
	x, y, z, notFinite := none, none, none, 0
	for i := range points {
		p := &points[i]
		if !finite(p) {
			notFinite++
		}
		x, y, z = x.reaching(p[0]), y.reaching(p[1]), z.reaching(p[2])
	}
	return extent{[3]span{x, y, z}, notFinite}
}

// reaching returns s widened to hold v. Unlike min and max, it passes over NaN.
func (s span) reaching(v float64) span {
	if v < s.lo {
		s.lo = v
	}
	if v > s.hi {
		s.hi = v
	}
	return s
}

func (e extent) with(other extent) extent {
	for axis, s := range other.spans {
		e.spans[axis] = span{min(e.spans[axis].lo, s.lo), max(e.spans[axis].hi, s.hi)}
	}
	e.notFinite += other.notFinite
	return e
}

// chooseGrid returns the coarsest power of ten, from 1 down, that holds one coordinate
// exactly, or else the finest that holds it at all. It is zero if none does.
func (p *plan) chooseGrid(axis int, s span) (best grid) {
	const mostDecimals, largestPower = 15, 298
	for decimals := 0; decimals <= mostDecimals; decimals++ {
		g, ok := roundGrid(-decimals, s)
		if !ok {
			break
		}
		best = g
		if !p.rounds(g, axis, s) {
			break
		}
	}
	for power := 1; best == (grid{}) && power <= largestPower; power++ {
		best, _ = roundGrid(power, s)
	}
	return best
}

// roundGrid returns the grid with a scale of 10^power, and the roundest offset that holds s.
func roundGrid(power int, s span) (grid, bool) {
	for digits := 10; digits >= 0; digits-- {
		unit := math.Pow10(power + digits)
		g := grid{math.Pow10(power), math.Round((s.lo/2+s.hi/2)/unit) * unit}
		if g.offset == 0 {
			g.offset = 0 // and not its negative
		}
		if g.usable() && g.separates(1<<31) && g.holds(s.lo) && g.holds(s.hi) {
			return g, true
		}
	}
	return grid{}, false
}
