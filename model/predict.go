package model

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/fault"
)

// Result is a model's output for one cloud.
type Result struct {
	// Features has a row of Channels values for each point, in the cloud's order.
	Features []float32
	Channels int
	// Others has the network's outputs after the first.
	Others []Output
	// Voxels is the number of occupied cells, and Tiles that of the frames which the cloud took.
	Voxels, Tiles int
	// Skipped counts the points that were no input, and whose rows are NaN. Noise counts those of them that
	// are withheld or marked as noise, and Outside those beyond the model's range. The rest have a
	// coordinate or an input feature that is NaN or infinite.
	Skipped, Noise, Outside int
	// Notes says what had to be assumed about the cloud.
	Notes  []string
	Stages Stages

	classesOnly bool
}

// Row returns the output for point i.
func (r *Result) Row(i int) []float32 { return r.Features[i*r.Channels:][:r.Channels] }

// Overflowed counts the points that were not skipped, but whose rows are not finite.
func (r *Result) Overflowed() (points int) {
	for row := range slices.Chunk(r.Features, max(r.Channels, 1)) {
		if !finite(row) {
			points++
		}
	}
	return points - r.Skipped
}

func finite(row []float32) bool {
	return !slices.ContainsFunc(row, func(v float32) bool { return !(math.Abs(float64(v)) <= math.MaxFloat32) })
}

// Stages says where the time of a frame went.
type Stages struct {
	Voxelize time.Duration // from points on the host to sorted cells with features
	Maps     time.Duration // the coarser levels, and every kernel map
	Network  time.Duration // the layers
	Output   time.Duration // from voxels back to points, on the host
}

// Total returns the time of the whole frame.
func (s Stages) Total() time.Duration { return s.Voxelize + s.Maps + s.Network + s.Output }

// plus adds a fraction of another's times.
func (s Stages) plus(other Stages, fraction float64) Stages {
	of := func(d time.Duration) time.Duration { return time.Duration(float64(d) * fraction) }
	return Stages{s.Voxelize + of(other.Voxelize), s.Maps + of(other.Maps), s.Network + of(other.Network), s.Output + of(other.Output)}
}

// Predict runs the model on a cloud. One that is too large for a frame goes through [Model.PredictTiled].
// If the model cannot be tiled, or the result itself does not fit in [WithMaxMemory], that is a
// tensor.ErrNoMemory, before the memory is taken.
func (m *Model) Predict(ctx context.Context, c *cloud.Cloud) (*Result, error) {
	r := &Result{}
	if err := m.PredictInto(ctx, r, c); err != nil {
		return nil, err
	}
	return r, nil
}

// PredictInto is [Model.Predict], but reuses the memory of an earlier result, so
// that a stream of frames allocates next to nothing. After an error, r holds
// nothing of use.
func (m *Model) PredictInto(ctx context.Context, r *Result, c *cloud.Cloud) error {
	switch {
	case r == nil:
		return fault.New(fault.ErrArgument, "the result to fill is nil")
	case c == nil:
		return errNilCloud
	case m.notPerPoint != nil:
		return m.notPerPoint
	}
	return m.spare.Or(m, func(m *Model) error {
		if m.notLocal != nil || m.EstimateMemory(len(c.Points)) <= m.budget.InMemory {
			err := m.withCloud(ctx, c, func(f *frame) error { return f.predict(ctx, r) })
			if m.notLocal != nil || !errors.Is(err, fault.ErrNoMemory) {
				return err
			}
		}
		return m.joinTiles(ctx, r, c)
	})
}

// joinTiles runs c in tiles, in the memory that the whole result leaves.
func (m *Model) joinTiles(ctx context.Context, r *Result, c *cloud.Cloud) error {
	bytes := 4 * int64(len(c.Points)) * int64(m.rowWidth())
	if bytes >= m.budget.Limit {
		return fault.NoMemory("the frame", bytes, m.budget.Limit)
	}
	t, err := m.inTiles(ctx, c.Chunks(), TileOptions{}, m.budget.Limit-bytes)
	if err != nil {
		return err
	}
	defer t.Close()
	m.reset(r)
	for i, o := range m.outputs {
		*r.features(i) = slices.Grow(*r.features(i), len(c.Points)*o.channels)
	}
	r.Voxels, r.Tiles, r.Notes, r.Stages = t.Voxels, t.Tiles, t.Notes, t.Stages
	r.Skipped, r.Noise, r.Outside = t.Skipped, t.Noise, t.Outside
	return t.Each(func(part *cloud.Cloud, rows *Result) error {
		m.appendRows(r, rows, 0, len(part.Points))
		return nil
	})
}

// FLOP returns the useful work of one frame on c: 2·pairs·Cin·Cout, summed over
// the convolutions and linear layers. It builds the maps but runs no layer.
func (m *Model) FLOP(ctx context.Context, c *cloud.Cloud) (flop int64, err error) {
	err = m.withCloud(ctx, c, func(f *frame) (err error) {
		flop, err = m.plan.FLOP(ctx, f.x)
		return err
	})
	return flop, err
}

// Profile runs one frame on c, and times each of its layers.
func (m *Model) Profile(ctx context.Context, c *cloud.Cloud) (steps []graph.Step, err error) {
	err = m.withCloud(ctx, c, func(f *frame) (err error) {
		steps, err = m.plan.Profile(ctx, f.x)
		return err
	})
	return steps, err
}
