package model

import (
	"context"
	"slices"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/fault"
)

// overview is what one pass tells of a cloud in chunks.
type overview struct {
	chunks cloud.Chunks
	points int
	whole  extent
	// sample has runs of points at even steps through the cloud, and its source. The steps within a run are
	// one sign of degrees.
	sample cloud.Cloud
	where  *placement
	// notAirborne is why the model would refuse it, if it were alone.
	notAirborne error
}

// survey is look, for a cloud that is alone.
func (m *Model) survey(ctx context.Context, chunks cloud.Chunks) (*overview, error) {
	o, err := m.look(ctx, chunks)
	if err != nil {
		return nil, err
	}
	return o, o.notAirborne
}

func (m *Model) look(ctx context.Context, chunks cloud.Chunks) (*overview, error) {
	const mostSampled = 1 << 14
	if chunks == nil {
		return nil, errNilChunks
	}
	o, step, usable := &overview{chunks: chunks}, 1, 0
	err := chunks(func(c *cloud.Cloud) error {
		input, err := m.newFeed(c, nil)
		if err != nil {
			return err
		}
		for i := range c.Points {
			p := &c.Points[i]
			if !channels.Finite(*p) || input.noise.Has(i) {
				continue
			}
			o.whole.add(p)
			if usable/runPoints&(step-1) == 0 {
				o.sample.Points = append(o.sample.Points, *p)
			}
			if len(o.sample.Points) == mostSampled {
				o.sample.Points, step = everyOtherRun(o.sample.Points), 2*step
			}
			usable++
		}
		o.points += len(c.Points)
		o.sample.Source = c.Source
		return ctx.Err()
	})
	if err == nil {
		o.whole.Units, err = o.sample.Units()
	}
	if err != nil {
		return nil, err
	}
	o.where, o.notAirborne = m.place(o.whole.Bounds), m.checkAirborne(o.sample.Points, o.points, o.whole.Units)
	return o, nil
}

const runPoints = 32

func everyOtherRun(points [][3]float64) [][3]float64 {
	half := len(points) / 2
	for at := 0; at < half; at += runPoints {
		copy(points[at:], points[2*at:][:runPoints])
	}
	return points[:half]
}

// spread returns how many cells the middle half of the points covers, in x and y. A stray one can be anywhere.
func (o *overview) spread() (cells [2]int64) {
	for axis := range 2 {
		var values []int64
		for _, p := range o.sample.Points {
			values = append(values, o.where.CellOf(axis, p[axis]))
		}
		slices.Sort(values)
		if len(values) > 0 {
			cells[axis] = values[len(values)*3/4] - values[len(values)/4]
		}
	}
	return cells
}

// eachRow goes through the cloud again, and visits the points that are input.
func (m *Model) eachRow(ctx context.Context, o *overview, visit func(index int, cell *channels.Cell, features []float32) error) (census, error) {
	return m.eachChunk(ctx, o, func(input *feed) (census, error) { return input.each(len(m.channels), visit) })
}

func (m *Model) eachChunk(ctx context.Context, o *overview, visit func(*feed) (census, error)) (total census, _ error) {
	first := 0
	err := o.chunks(func(c *cloud.Cloud) error {
		input, err := m.newFeed(c, o.where)
		if err != nil {
			return err
		}
		input.first = first
		first += len(c.Points)
		count, err := visit(input)
		if err != nil {
			return err
		}
		total.add(count)
		return ctx.Err()
	})
	if err == nil && first != o.points {
		err = errChanged
	}
	return total, err
}

var (
	errNilChunks = fault.New(fault.ErrArgument, "the chunks are nil")
	errChanged   = fault.New(fault.ErrArgument, "the chunks gave another number of points than the first time")
)
