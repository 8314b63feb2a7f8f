package model

import (
	"errors"
	"math"
	"slices"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/fault"
)

// ErrNotAirborne marks a cloud that is plainly no airborne survey, for a model that takes only those. Test for
// it with [errors.Is].
var ErrNotAirborne = errors.New("not an airborne survey")

// checkAirborne goes by some points from all through a cloud, which has that many in all. It refuses only what
// no aircraft records, so a cloud too small to tell passes.
func (m *Model) checkAirborne(some [][3]float64, points int, units cloud.Units) error {
	const (
		fewest      = 2000
		nearRange   = 25   // metres, within which a scanner on the ground has half its points
		mostDensity = 2500 // points to a square metre, which is beyond a drone's
	)
	if !m.settings.Airborne || len(some) < fewest {
		return nil
	}
	scale := channels.Scale(units, cloud.Metre)[0]
	middle, distances := fromMiddle(some, scale)
	within := func(share float64) float64 { return distances[int(share*float64(len(distances)))] }
	half := within(0.5)
	fromOrigin := func(p [3]float64) float64 { return scale * math.Hypot(p[0], p[1]) }
	var sign string
	switch {
	case half > nearRange:
		return nil
	case float64(points)/2 > mostDensity*math.Pi*half*half:
		sign = "its points are as dense as those of a room or an object"
	case within(0.75) > 1.4*half && within(0.9) > 2.2*half && within(0.97) > 1.25*within(0.9):
		// On an even square those ratios are 1.2, 1.4 and 1.1, and on a strip 1.5, 1.8 and 1.1.
		sign = "its points thin out with their distance from one place, as around a scanner on the ground"
	case fromOrigin(middle) < half && !slices.ContainsFunc(some, func(p [3]float64) bool { return fromOrigin(p) < half/4 }):
		sign = "its points surround a blind circle at the origin, as those of a scanner on a vehicle do"
	default:
		return nil
	}
	return fault.New(ErrNotAirborne, "%s; use a model that was trained on such clouds, or insist with model.WithoutChecks", sign)
}

// fromMiddle returns the median x and y of some points, and their horizontal distances from it, in ascending order.
func fromMiddle(points [][3]float64, scale float64) (middle [3]float64, _ []float64) {
	values := make([]float64, len(points))
	for axis := range 2 {
		for i, p := range points {
			values[i] = p[axis]
		}
		slices.Sort(values)
		middle[axis] = values[len(values)/2]
	}
	for i, p := range points {
		values[i] = scale * math.Hypot(p[0]-middle[0], p[1]-middle[1])
	}
	slices.Sort(values)
	return middle, values
}

// someOf returns a few thousand of the points that are input, from all through a cloud.
func (f *feed) someOf() (some [][3]float64) {
	const wanted = 2500
	for i := 0; i < len(f.cloud.Points); i += max(len(f.cloud.Points)/wanted, 1) {
		if p := f.cloud.Points[i]; channels.Finite(p) && !f.noise.Has(i) {
			some = append(some, p)
		}
	}
	return some
}
