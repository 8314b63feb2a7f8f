package detect

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/tensor"
)

// Result is what a detector made of one frame.
type Result struct {
	// Boxes are in the cloud's frame and units, best first.
	Boxes []Box

	// Points counts the cloud's, and Skipped those that were no input. Of those, Noise are withheld or marked
	// as noise, Outside are beyond the range, and the rest are not finite.
	Points, Skipped, Noise, Outside int
	// Sweeps counts those that were merged, and Voxels the cells that their points lie in.
	Sweeps, Voxels int
	// Notes are what a user should know.
	Notes []string
	// FLOP is the useful work of the network. The last of the Stages is decoding and suppression.
	FLOP   int64
	Stages model.Stages
}

// Detect finds the objects in a lone sweep. A cloud with no point in range has none, unless it is a whole
// scan that lies far from there, which is an [ErrMisfit].
func (d *Detector) Detect(ctx context.Context, c *cloud.Cloud) (*Result, error) {
	f, err := d.loneFrame(ctx, c)
	if err != nil {
		return nil, err
	}
	return f.detect(ctx)
}

func (d *Detector) loneFrame(ctx context.Context, c *cloud.Cloud) (*frame, error) {
	s := d.NewStream()
	f, err := s.frame(ctx, Sweep{Cloud: c})
	return f, cmp.Or(err, s.Misfit())
}

// Tensors returns the raw outputs of the heads, whose images are x by y. With no point in range it has none.
func (d *Detector) Tensors(ctx context.Context, c *cloud.Cloud) (*model.Tensors, error) {
	f, err := d.loneFrame(ctx, c)
	if err != nil {
		return nil, err
	}
	outputs, err := f.run(ctx)
	if err := f.lap(&f.Stages.Output, err); err != nil {
		return nil, err
	}
	return &model.Tensors{
		Outputs: outputs, Corner: [3]float64(d.settings.Input.Range[:3]), VoxelSize: d.settings.Input.VoxelSize[0],
		Points: f.Points, Voxels: f.Voxels, Skipped: f.Skipped, Noise: f.Noise, Outside: f.Outside,
		Notes: f.Notes, FLOP: f.FLOP, Stages: f.Stages, Device: d.Device(),
	}, nil
}

// Profile runs the network once, and times each operator.
func (d *Detector) Profile(ctx context.Context, c *cloud.Cloud) (steps []graph.Step, err error) {
	f, err := d.loneFrame(ctx, c)
	if err != nil {
		return nil, err
	}
	err = f.withInputs(ctx, func(inputs []graph.Value) (err error) {
		steps, err = d.plan.Profile(ctx, inputs...)
		return err
	})
	return steps, err
}

// frame is the work on one sweep.
type frame struct {
	*Detector
	*voxels
	Result
	unit [3]float64
	last time.Time // when the last stage ended
}

// describe takes the scan of a cloud, and how many of its points are outside the range.
func (f *frame) describe(c *cloud.Cloud, s *scan, outside int) {
	f.unit = s.unit
	f.Result = Result{
		Boxes: []Box{}, Points: len(c.Points), Skipped: s.notFinite + s.noise + outside, Noise: s.noise, Outside: outside,
		Sweeps: 1, Notes: slices.Clone(c.Source.Notes),
	}
	if outside > 0 && outside == len(s.points) {
		f.Notes = append(f.Notes, "there are no boxes, since no point is in "+f.rangeAdvice())
	}
}

func (f *frame) lap(stage *time.Duration, err error) error {
	if err != nil {
		return err
	}
	err = f.device.Backend().Sync()
	now := time.Now()
	*stage, f.last = now.Sub(f.last), now
	return err
}

func (f *frame) detect(ctx context.Context) (*Result, error) {
	outputs, err := f.run(ctx)
	if err != nil {
		return nil, err
	}
	if len(outputs) > 0 {
		boxes, err := f.decode(outputs)
		if err != nil {
			return nil, err
		}
		toCloud := f.sensor.Inverse()
		for _, b := range boxes {
			f.Boxes = append(f.Boxes, b.moved(toCloud).inUnits(f.unit))
		}
	}
	f.Stages.Output = time.Since(f.last)
	return new(f.Result), nil // a copy, which does not keep the voxels alive
}

// run returns the network's outputs, or none if there is no voxel.
func (f *frame) run(ctx context.Context) (outputs []model.Tensor, err error) {
	if f.Voxels == 0 {
		return nil, f.lap(&f.Stages.Voxelize, f.device.Check())
	}
	err = f.withInputs(ctx, func(inputs []graph.Value) error {
		if err := f.lap(&f.Stages.Voxelize, nil); err != nil {
			return err
		}
		if err := f.lap(&f.Stages.Maps, f.plan.Prepare(ctx, inputs...)); err != nil {
			return err
		}
		values, flop, err := f.plan.RunAndCount(ctx, inputs...)
		defer free(values)
		if err := f.lap(&f.Stages.Network, err); err != nil {
			return err
		}
		f.FLOP, outputs = flop, make([]model.Tensor, len(values))
		for i := 0; err == nil && i < len(values); i++ {
			outputs[i], err = download(f.outputs[i].Name, ir.Unwrap(values[i]))
		}
		return err
	})
	return outputs, err
}

func free(values []graph.Value) {
	for _, v := range values {
		v.Free()
	}
}

func download(name string, y *op.Value) (t model.Tensor, err error) {
	t = model.Tensor{Name: name, Shape: slices.Clone(y.Dims()), Stride: y.Support().Layout().Stride}
	if t.Floats, err = op.DownloadAs[float32](y); err != nil || y.Support() == nil {
		return t, err
	}
	cells, err := op.HostCells(y)
	for _, c := range cells {
		t.Cells = append(t.Cells, [4]int64{int64(c[0]), int64(c[1]), int64(c[2]), int64(c[3])})
	}
	return t, err
}

// pointBytes is about what the host needs for each point, before the network runs.
func (d *Detector) pointBytes() int64 {
	const placeBytes = 80 // its position, its row, and a share of its voxel
	return placeBytes + 4*int64(3*len(d.settings.Input.Features)+2*d.settings.Input.PillarChannels())
}

// withInputs lends use the inputs of the graph, unless there is no voxel. Then it frees them, with every map.
func (f *frame) withInputs(ctx context.Context, use func([]graph.Value) error) error {
	defer f.device.Hold().Release() // in case it is closed meanwhile
	if err := f.device.Check(); err != nil || len(f.cells) == 0 {
		return err
	}
	held := int64(len(f.kept)) * f.pointBytes()
	return f.budget.Lend(ctx, held+f.plan.EstimateMemory(len(f.cells)), f.budget.Limit, func(meter *op.Meter) error {
		if err := meter.Take(held); err != nil {
			return err
		}
		x, err := f.uploadVoxels()
		if err != nil {
			return err
		}
		defer x.FreeCells()
		defer x.Free()
		if f.device.OnHost() {
			(*op.Value)(x).Support().SetMeter(meter)
		}
		points, err := f.uploadPoints()
		defer free(points)
		if err != nil {
			return err
		}
		return use(append([]graph.Value{x}, points...))
	})
}

func (f *frame) uploadVoxels() (*lattice.Tensor, error) {
	coords, err := tensor.New(f.Device(), hostmem.As[int32](f.cells), len(f.cells), 4)
	if err != nil {
		return nil, err
	}
	defer coords.Free()
	means, err := tensor.New(f.Device(), f.means, len(f.cells), len(f.settings.Input.Features))
	if err != nil {
		return nil, err
	}
	size := f.settings.Input.SpatialRange
	x, err := lattice.New(coords, means, lattice.WithRange(size[0], size[1], size[2]), lattice.WithBatches(1))
	if err != nil {
		means.Free()
	}
	return x, err
}

// uploadPoints returns the inputs after the first, which only pillars have.
func (f *frame) uploadPoints() ([]graph.Value, error) {
	if f.settings.Input.Pillars == nil {
		return nil, nil
	}
	columns, rows := f.pillarPoints(&f.settings.Input)
	points, errPoints := tensor.New(f.Device(), columns, len(rows), f.settings.Input.PillarChannels())
	rowOfPoint, errRows := tensor.New(f.Device(), rows, len(rows))
	return []graph.Value{points, rowOfPoint}, cmp.Or(errPoints, errRows)
}
