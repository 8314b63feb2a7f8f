package las

import (
	"math"

	"github.com/golattice/go-lattice/internal/pointfile"
)

// A coordinate that is finer than its scale is rounded in the standard field, for other programs,
// and kept in the extra bytes x_exact, y_exact or z_exact.

var axisNames = []string{"x", "y", "z"}

// keepCoordinate has a coordinate written as extra bytes too.
func (p *plan) keepCoordinate(axis int) {
	values := zeros(p.batch.CoordinateType(p.whole), len(p.batch.Points))
	for i := range p.batch.Points {
		values.Set(i, p.batch.Points[i][axis])
	}
	p.rounded = append(p.rounded, pointfile.Attribute{Name: axisNames[axis], Values: values})
}

func (p *plan) placeRounded() {
	var names []string
	for _, a := range p.rounded {
		names = append(names, p.placeExtra(a.Name+exactSuffix, a.Values, exactDescription))
	}
	if names != nil {
		p.warn("the coordinates are finer than the LAS steps of %g, %g and %g; the exact values are in the extra bytes %q",
			p.Scale[0], p.Scale[1], p.Scale[2], names)
	}
}

// exactCoordinate is the field that holds one.
type exactCoordinate struct {
	pointfile.Field
	axis int
}

// refine replaces the coordinates that g gave the points. Another program may have moved a point
// and left its extra bytes as they were, so a value that does not round to the point is not taken.
func (e exactCoordinate) refine(points [][3]float64, g grid, records []byte, stride int) {
	for i := range points {
		var exact float64
		if stored := records[i*stride+e.Offset:]; e.Type == pointfile.Float32 {
			exact = float64(math.Float32frombits(le.Uint32(stored)))
		} else {
			exact = math.Float64frombits(le.Uint64(stored))
		}
		rounded := points[i][e.axis]
		if math.Abs(exact-rounded) <= math.Abs(g.scale)/2+g.noise(span{rounded, rounded}) {
			points[i][e.axis] = exact
		}
	}
}
