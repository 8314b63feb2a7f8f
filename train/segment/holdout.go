package segment

import (
	"math"
	"slices"

	"github.com/golattice/go-lattice/cloud"
)

// holdOutWhole moves up to that many sources, from all through the list, to the validation. It passes over
// one that is the last to have some label.
func (d *dataset) holdOutWhole(count int) {
	all := slices.Clone(d.sources)
	for part := range count {
		candidates := all[part*len(all)/count : (part+1)*len(all)/count]
		for i := range candidates {
			s := candidates[(i+len(candidates)/2)%len(candidates)]
			others := slices.DeleteFunc(slices.Clone(d.sources), func(other *source) bool { return other == s })
			if len(labelsIn(others)) == len(labelsIn(d.sources)) {
				d.sources, d.validation = others, append(d.validation, s.Survey)
				break
			}
		}
	}
}

// stripStart returns the x beyond which a share of the labelled points lie, or infinity if that is none.
func (l *loaded) stripStart(share float64) float64 {
	var xs []float64
	for i, p := range l.inputs {
		if share > 0 && l.labels[i] >= 0 {
			xs = append(xs, p[0])
		}
	}
	slices.Sort(xs)
	if n := int(share * float64(len(xs))); n > 0 {
		return xs[len(xs)-n]
	}
	return math.Inf(1)
}

// from returns the strip of a survey from an x on, in the unit that the scale converts to.
func (s Survey) from(x, scale float64) Survey {
	s.Chunks = s.Chunks.Map(func(c *cloud.Cloud) (*cloud.Cloud, error) {
		var held []int
		for i, p := range c.Points {
			if float64(p[0]*scale) >= x {
				held = append(held, i)
			}
		}
		return c.Select(held)
	})
	return s
}
