package segment

import (
	"iter"
	"math"
	"slices"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/codes"
	"github.com/golattice/go-lattice/internal/fault"
)

// source is a labelled cloud to cut crops from.
type source struct {
	*cloud.Cloud
	labels  []int32 // the class of each point, or -1
	binding channels.Binding
	noise   channels.Noise
	world   channels.Grid // the model's own
	floor   float64       // its least z
	// columns lists the points to train on by the square that they are in, of the crop's side.
	columns map[[2]int64][]int32
	centres []int32 // those of them that have a class
}

func (o *Options) newSource(c *cloud.Cloud) (s source, err error) {
	s.Cloud = c
	if s.labels, err = Labels(c, o.Metadata.Classes); err != nil {
		return s, err
	}
	if len(s.labels) > math.MaxInt32 {
		return s, fault.New(fault.ErrRange, "it has %d points: cut it into tiles", len(s.labels))
	}
	list, _ := channels.Parse(o.Metadata.Features) // the options have been checked
	if s.binding, err = channels.Bind(list, c); err != nil {
		return s, err
	}
	units, err := c.Units()
	unit, _ := o.Metadata.Length()
	s.world = channels.Grid{Scale: channels.Scale(units, unit), Voxel: o.Metadata.VoxelSides(), Exact: true}
	s.noise = channels.NoiseOf(c, codes.Vocabulary(o.Metadata.Classes))
	return s, err
}

// point returns point i in the model's unit.
func (s *source) point(i int) [3]float64 {
	p, scale := &s.Points[i], &s.world.Scale
	return [3]float64{float64(p[0] * scale[0]), float64(p[1] * scale[1]), float64(p[2] * scale[2])}
}

// inputs visits the points that are finite, and not noise.
func (s *source) inputs(visit func(int, [3]float64) bool) {
	for i := range s.Points {
		if p := s.point(i); channels.Finite(p) && !s.noise.Has(i) && !visit(i, p) {
			return
		}
	}
}

// split sorts the points to train on into columns, and returns the others: those from the x at which
// the held-out share of the labelled points starts.
func (s *source) split(o *Options) (held []int) {
	var xs []float64
	for i, p := range s.inputs {
		if o.Holdout > 0 && s.labels[i] >= 0 {
			xs = append(xs, p[0])
		}
	}
	slices.Sort(xs)
	limit := math.Inf(1)
	if n := int(o.Holdout * float64(len(xs))); n > 0 {
		limit = xs[len(xs)-n]
	}
	s.floor, s.columns = math.Inf(1), map[[2]int64][]int32{}
	for i, p := range s.inputs {
		s.floor = min(s.floor, p[2])
		if p[0] >= limit {
			held = append(held, i)
			continue
		}
		column := columnOf(p[0], p[1], o.Crop)
		s.columns[column] = append(s.columns[column], int32(i))
		if s.labels[i] >= 0 {
			s.centres = append(s.centres, int32(i))
		}
	}
	return held
}

func columnOf(x, y, side float64) [2]int64 {
	clamped := func(v float64) int64 { return int64(min(max(math.Floor(v/side), -1<<62), 1<<62)) }
	return [2]int64{clamped(x), clamped(y)}
}

// around returns the points to train on in a square of the crop's side.
func (s *source) around(middle [3]float64, side float64) iter.Seq2[int, [3]float64] {
	return func(visit func(int, [3]float64) bool) {
		lo := columnOf(middle[0]-side/2, middle[1]-side/2, side)
		for corner := range int64(4) {
			for _, i := range s.columns[[2]int64{lo[0] + corner/2, lo[1] + corner%2}] {
				p := s.point(int(i))
				x, y := p[0]-middle[0], p[1]-middle[1]
				if max(x, -x, y, -y) <= side/2 && !visit(int(i), p) {
					return
				}
			}
		}
	}
}
