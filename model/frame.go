package model

import (
	"cmp"
	"context"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/voxel"
	"github.com/golattice/go-lattice/internal/plan"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/tensor"
)

// frame is the voxels of a cloud or of a tile, while they are lent.
type frame struct {
	*Model
	op.Stopwatch
	meter  *op.Meter
	x      *lattice.Tensor
	points *voxel.Points
	where  *placement
	shifts [3]shift

	// flop is the work of a run, if countsFLOP was set.
	countsFLOP bool
	flop       int64

	// These are set for a whole cloud.
	census census
	notes  []string
}

// newFrame checks that there is room to voxelize that many points.
func (m *Model) newFrame(ctx context.Context, meter *op.Meter, points int) (*frame, error) {
	f := &frame{Model: m, Stopwatch: m.device.StartStopwatch(), meter: meter}
	return f, cmp.Or(ctx.Err(), m.device.Check(), op.CheckRows(points), meter.Take(int64(points)*m.pointBytes()))
}

// withCloud lends use the frame of a whole cloud.
func (m *Model) withCloud(ctx context.Context, c *cloud.Cloud, use func(*frame) error) error {
	if c == nil {
		return errNilCloud
	}
	return m.budget.Lend(ctx, m.EstimateMemory(len(c.Points)), m.budget.Limit, func(meter *op.Meter) error {
		f, err := m.newFrame(ctx, meter, len(c.Points))
		if err != nil {
			return err
		}
		input, err := m.feedWhole(c)
		if err != nil {
			return err
		}
		room := m.newTable(len(c.Points))
		defer m.freeTable(room)
		t := new(room.slice(0, len(c.Points)))
		t.box = noCells
		if f.census, err = input.fill(t, m.threads()); err != nil {
			return err
		}
		if f.notes, err = f.census.judge(input.placement); err != nil {
			return err
		}
		if err := m.measureHeights(t, nil, len(t.cells), meter); err != nil {
			return err
		}
		return f.voxelize(t, input.placement, use)
	})
}

func (m *Model) feedWhole(c *cloud.Cloud) (*feed, error) {
	input, err := m.newFeed(c, nil)
	if err != nil {
		return nil, err
	}
	var whole extent
	if whole.Units, err = c.Units(); err != nil {
		return nil, err
	}
	if m.settings.Airborne {
		if err := m.checkAirborne(input.someOf(), len(c.Points), whole.Units); err != nil {
			return nil, err
		}
	}
	if m.settings.FromMinimum {
		whole.include(c.Points, input.noise)
	}
	input.placement = m.place(whole.Bounds)
	return input, nil
}

// width is that of a table.
func (m *Model) width() int { return 3 + len(m.channels) }

// voxelize calls use, and then frees the voxels along with every map that was built on them.
func (f *frame) voxelize(t *table, where *placement, use func(*frame) error) error {
	defer f.device.Hold().Release() // in case it is closed meanwhile
	defer f.free()
	if err := f.makeVoxels(t, where); err != nil {
		return err
	}
	return use(f)
}

// makeVoxels needs a call of free, even if it fails.
func (f *frame) makeVoxels(t *table, where *placement) error {
	f.where = where
	layout, err := f.localize(t)
	if err := cmp.Or(f.device.Check(), err); err != nil {
		return err
	}
	uploaded, err := op.Upload(op.Type{Device: f.device, DType: backend.Float32, Shape: []int{len(t.cells), t.width}}, t.values)
	if err != nil {
		return err
	}
	places, features := (*tensor.Tensor)(uploaded.Columns(0, 3)), (*tensor.Tensor)(uploaded.Columns(3, len(f.channels)))
	x, points, err := lattice.Voxelize(places, features, lattice.Cubes(1), layout...)
	uploaded.Free()
	if err != nil {
		return err
	}
	f.points = (*voxel.Points)(points)
	narrow, err := op.AsDType((*op.Value)(x), backend.DType(f.input.DType))
	if narrow != (*op.Value)(x) {
		x.Free()
	}
	if f.x = (*lattice.Tensor)(narrow); err == nil && f.onHost() {
		narrow.Type().Support.SetMeter(f.meter)
	}
	return err
}

func (f *frame) free() {
	if f.points != nil {
		f.x.Free()
		f.points.Free()
	}
}

// predict runs the network, and gives each point its rows.
func (f *frame) predict(ctx context.Context, r *Result) error {
	r.Voxels, r.Tiles, r.Notes = f.x.Len(), 1, f.notes
	r.Skipped, r.Noise, r.Outside = f.census.skipped(), f.census.noise, f.census.outside
	return f.run(ctx, &r.Stages, func(outputs []graph.Value) error { return f.deliver(r, outputs) })
}

// run lends the network's outputs to deliver, and times each stage.
func (f *frame) run(ctx context.Context, stages *Stages, deliver func([]graph.Value) error) (err error) {
	*stages = Stages{}
	if err := f.Lap(&stages.Voxelize, nil); err != nil {
		return err
	}
	if err := f.Lap(&stages.Maps, f.plan.Prepare(ctx, f.x)); err != nil {
		return err
	}
	f.flop, err = (*plan.Plan)(f.plan).Lend(ctx, []*op.Value{(*op.Value)(f.x)}, f.countsFLOP, func(values []*op.Value) error {
		if err := f.Lap(&stages.Network, nil); err != nil {
			return err
		}
		return f.Stop(&stages.Output, deliver(public(values)))
	})
	return err
}

func public(values []*op.Value) (outputs []graph.Value) {
	for _, v := range values {
		outputs = append(outputs, ir.Public(v).(graph.Value))
	}
	return outputs
}
