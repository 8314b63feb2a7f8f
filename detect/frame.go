package detect

import (
	"cmp"
	"context"
	"slices"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/backend/detection"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/plan"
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
	// Device is the one that the frame ran on, and Precision what it computed in.
	Device    *tensor.Device
	Precision tensor.DType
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
	var outputs []model.Tensor
	r, err := f.compute(ctx, func(r *run, values []*op.Value) (err error) {
		outputs = make([]model.Tensor, len(values))
		for i := 0; err == nil && i < len(values); i++ {
			outputs[i], err = download(r.outputs[i].Name, values[i])
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return &model.Tensors{
		Outputs: outputs, Corner: [3]float64(d.settings.Input.Range[:3]), VoxelSize: d.settings.Input.VoxelSize[0],
		Points: r.Points, Voxels: r.Voxels, Skipped: r.Skipped, Noise: r.Noise, Outside: r.Outside,
		Notes: r.Notes, FLOP: r.FLOP, Stages: r.Stages, Device: r.Device,
	}, nil
}

// Profile runs the network once, and times each operator.
func (d *Detector) Profile(ctx context.Context, c *cloud.Cloud) (steps []graph.Step, err error) {
	f, err := d.loneFrame(ctx, c)
	if err != nil {
		return nil, err
	}
	err = d.spare.Or(d, func(d *Detector) error {
		return f.on(d).withInputs(ctx, func(inputs []graph.Value) (err error) {
			steps, err = d.plan.Profile(ctx, inputs...)
			return err
		})
	})
	return steps, err
}

// frame is the points of one sweep and of those before it. No device has a part in it.
type frame struct {
	detector *Detector
	sweep    *detection.Sweep
	unit     [3]float64
	known    Result // so far
}

// describe takes the scan of a cloud, and how many of its points are outside the range.
func (f *frame) describe(c *cloud.Cloud, s *scan, outside int) {
	f.unit = s.unit
	f.known = Result{
		Points: len(c.Points), Skipped: s.notFinite + s.noise + outside, Noise: s.noise, Outside: outside,
		Sweeps: 1, Notes: slices.Clone(c.Source.Notes),
	}
	if outside > 0 && outside == len(s.points) {
		f.known.Notes = append(f.known.Notes, "there are no boxes, since no point is in "+f.detector.rangeAdvice())
	}
}

// run is the work of one device on a frame.
type run struct {
	*Detector
	Result
	sweep   *detection.Sweep
	dropped int // points, by the cap on voxels
}

func (f *frame) on(d *Detector) *run {
	r := &run{Detector: d, Result: f.known, sweep: f.sweep}
	r.Boxes, r.Notes, r.Result.Device = []Box{}, slices.Clone(r.Notes), d.Device()
	r.Result.Precision = d.precision
	return r
}

func (f *frame) detect(ctx context.Context) (*Result, error) {
	return f.compute(ctx, func(r *run, outputs []*op.Value) error {
		boxes, err := r.decode(ctx, outputs)
		toCloud := r.sensor.Inverse()
		for _, b := range boxes {
			r.Boxes = append(r.Boxes, b.moved(toCloud).inUnits(f.unit))
		}
		return err
	})
}

// compute lends the network's outputs to use, unless there is no point. It may do so again on the spare.
func (f *frame) compute(ctx context.Context, use func(*run, []*op.Value) error) (*Result, error) {
	var r *run
	err := f.detector.spare.Or(f.detector, func(d *Detector) error {
		r = f.on(d)
		return r.network(ctx, use)
	})
	if err != nil {
		return nil, err
	}
	r.noteDropped()
	return new(r.Result), nil // a copy, which does not keep the points alive
}

// network times each stage.
func (r *run) network(ctx context.Context, use func(*run, []*op.Value) error) error {
	watch := r.device.StartStopwatch()
	return r.withInputs(ctx, func(inputs []graph.Value) (err error) {
		if err := watch.Lap(&r.Stages.Voxelize, nil); err != nil {
			return err
		}
		if err := watch.Lap(&r.Stages.Maps, r.plan.Prepare(ctx, inputs...)); err != nil {
			return err
		}
		values := make([]*op.Value, len(inputs))
		for i, input := range inputs {
			values[i] = ir.Unwrap(input)
		}
		r.FLOP, err = (*plan.Plan)(r.plan).Lend(ctx, values, true, func(outputs []*op.Value) error {
			if err := watch.Lap(&r.Stages.Network, nil); err != nil {
				return err
			}
			return watch.Stop(&r.Stages.Output, use(r, outputs))
		})
		return err
	})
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
