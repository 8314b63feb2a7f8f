package segment

import (
	"context"
	"math"
	"slices"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/codes"
	"github.com/golattice/go-lattice/internal/fault"
)

// loaded is a survey while it is in memory, which one is at a time.
type loaded struct {
	*cloud.Cloud
	reader  *labelReader
	labels  []int32
	binding channels.Binding
	noise   channels.Noise
	world   channels.Grid // the model's own
}

// collect reads a survey, if it fits in that many bytes.
func collect(ctx context.Context, s Survey, room int64) (*cloud.Cloud, error) {
	const eachPoint = 32 // its label, and its place in lists that have grown
	if s.Chunks == nil {
		return nil, fault.New(fault.ErrArgument, "the chunks are nil")
	}
	var need int64
	return s.Chunks.Map(func(c *cloud.Cloud) (*cloud.Cloud, error) {
		if c == nil {
			return nil, errNilCloud
		}
		if need += 2*c.Bytes() + eachPoint*int64(len(c.Points)); need > room { // a cloud is copied as it grows
			return nil, fault.NoMemory("one cloud, which would fit if it were cut into tiles,", need, room)
		}
		return c, ctx.Err()
	}).Collect()
}

func (d *dataset) load(ctx context.Context, s Survey, o *Options) (_ *loaded, err error) {
	l, m := &loaded{}, &o.Metadata
	if l.reader, err = d.legend.newReader(s.Codes); err != nil {
		return nil, err
	}
	if l.Cloud, err = collect(ctx, s, o.room()); err != nil {
		return nil, err
	}
	if len(l.Points) > math.MaxInt32 {
		return nil, fault.New(fault.ErrRange, "it has %d points: cut it into tiles", len(l.Points))
	}
	if l.labels, err = l.reader.readAll(l.Cloud); err != nil {
		return nil, err
	}
	if l.binding, err = channels.Bind(d.channels, l.Cloud); err != nil {
		return nil, err
	}
	units, err := l.Units()
	if err != nil {
		return nil, err
	}
	unit, _ := m.Length() // the options have been checked
	l.world = channels.Grid{Scale: channels.Scale(units, unit), Voxel: m.VoxelSides(), Exact: true}
	l.noise = channels.NoiseOf(l.Cloud, codes.Vocabulary(m.Classes))
	if len(d.sources) == 0 && !s.HeldOut {
		o.chooseOrigin(l)
	}
	copy(l.world.Origin[:], m.Origin)
	for _, text := range l.Source.Notes {
		d.notes = append(d.notes, s.says(text))
	}
	if l.binding.LacksReturns {
		d.notes = append(d.notes, s.says(channels.NoReturns))
	}
	return l, o.checkReach(l)
}

// point returns point i in the model's unit.
func (l *loaded) point(i int) [3]float64 {
	p, scale := &l.Points[i], &l.world.Scale
	return [3]float64{float64(p[0] * scale[0]), float64(p[1] * scale[1]), float64(p[2] * scale[2])}
}

// inputs visits the points that are finite, and not noise.
func (l *loaded) inputs(visit func(int, [3]float64) bool) {
	for i := range l.Points {
		if p := l.point(i); channels.Finite(p) && !l.noise.Has(i) && !visit(i, p) {
			return
		}
	}
}

// chooseOrigin moves the origin to a survey, if the features are measured from it.
func (o *Options) chooseOrigin(l *loaded) {
	m := &o.Metadata
	if m.Origin != nil || m.FromMinimum {
		return
	}
	var origin [3]float64
	for axis, read := range channels.Coordinates(m.Features) {
		if !read {
			continue
		}
		var values []float64
		for _, p := range l.inputs {
			values = append(values, p[axis])
		}
		slices.Sort(values)
		if n := len(values); n > 0 && math.Abs(values[n/2]) > channels.FloatReach/2*m.VoxelSize {
			origin[axis] = math.Round(values[n/2])
		}
	}
	if origin != [3]float64{} {
		m.Origin = origin[:]
	}
}

// checkReach refuses a cloud that the trained model would.
func (o *Options) checkReach(l *loaded) error {
	m := &o.Metadata
	var origin [3]float64
	copy(origin[:], m.Origin)
	for axis, read := range channels.Coordinates(m.Features) {
		if !read || m.FromMinimum {
			continue
		}
		for i, p := range l.inputs {
			if math.Abs(p[axis]-origin[axis]) >= channels.FloatReach*m.VoxelSize {
				return fault.New(fault.ErrRange, "point %d, at %.10g, is too far from the origin %.10g to have its coordinates "+
					"as features; leave x, y and z out of them", i, p, origin)
			}
		}
	}
	return nil
}
