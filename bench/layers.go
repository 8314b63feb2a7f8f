package bench

import (
	"cmp"
	"context"
	"slices"

	"github.com/golattice/go-lattice/conv"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/tensor"
)

type (
	sparse = *lattice.Tensor
	dense  = *tensor.Tensor
)

// layer is a function of random features and one random weight, from C channels to C.
type layer struct {
	name   string
	volume int
	// groups returns how many the channels are in. It is nil for one.
	groups  func(channels int) int
	forward func(x sparse, w dense, groups conv.Option) (sparse, error)
	// withMaps times the building of cells and maps too.
	withMaps bool
}

var (
	three, halve = kmap.Cube(3), kmap.Cube(2).WithStride(2)

	submanifold = layer{volume: 27, forward: func(x sparse, w dense, groups conv.Option) (sparse, error) {
		return conv.Submanifold(x, w, three, groups)
	}}
	otherLayers = []layer{
		{name: "downup", volume: 8, forward: downUp, withMaps: true},
		{name: "pointwise", volume: 1, forward: func(x sparse, w dense, _ conv.Option) (sparse, error) { return conv.Submanifold(x, w, kmap.Cube(1)) }},
		{name: "strided", volume: 27, forward: func(x sparse, w dense, _ conv.Option) (sparse, error) {
			return conv.Strided(x, w, three.WithStride(2).WithPadding(1))
		}},
		{name: "generative", volume: 2, forward: func(x sparse, w dense, _ conv.Option) (sparse, error) {
			return conv.Generative(x, w, kmap.Geometry{Size: [3]int{1, 1, 2}})
		}},
		{name: "target", volume: 27, forward: func(x sparse, w dense, _ conv.Option) (sparse, error) { return conv.Strided(x, w, three, conv.Onto(x)) }},
		{name: "normalized", volume: 27, forward: func(x sparse, w dense, _ conv.Option) (sparse, error) {
			return conv.Submanifold(x, w, three, conv.Normalized(1e-6))
		}},
		{name: "grouped", volume: 27, forward: submanifold.forward, groups: func(c int) int { return min(c&-c, 4) }},
		{name: "finegrouped", volume: 27, forward: submanifold.forward, groups: func(c int) int { return c / min(c&-c, 4) }},
		{name: "depthwise", volume: 27, forward: submanifold.forward, groups: func(c int) int { return c }},
		{name: "maxpool", volume: 1, forward: func(x sparse, _ dense, _ conv.Option) (sparse, error) { return conv.MaxPool(x, halve) }},
		{name: "meanpool", volume: 1, forward: func(x sparse, _ dense, _ conv.Option) (sparse, error) { return conv.MeanPool(x, halve) }},
	}
)

func downUp(x sparse, w dense, _ conv.Option) (sparse, error) {
	coarse, err := conv.Strided(x, w, halve)
	if err != nil {
		return nil, err
	}
	return conv.Transposed(coarse, w, halve)
}

// trace returns the layer's graph, and an input for it.
func (l layer) trace(f *fixture, channels int) (*graph.Graph, sparse, error) {
	groups := 1
	if l.groups != nil {
		groups = l.groups(channels)
	}
	features, errFeatures := f.noise(1, f.voxels.Len(), channels)
	w, errWeight := f.noise(0.1, l.volume, channels/groups, channels)
	if err := cmp.Or(errFeatures, errWeight); err != nil {
		return nil, nil, err
	}
	x, errCells := lattice.New(f.coords, features)
	g, errTrace := graph.Trace(func(x sparse) (sparse, error) { return l.forward(x, w, conv.WithGroups(groups)) },
		graph.Input{Device: f.device, Channels: channels, DType: f.floats()})
	return g, x, cmp.Or(errCells, errTrace)
}

func (l layer) prepare(channels int) preparer {
	return func(ctx context.Context, f *fixture) (job, error) {
		g, x, err := l.trace(f, channels)
		if err != nil {
			return job{}, err
		}
		return f.planJob(ctx, g, x, l.withMaps)
	}
}

// planJob compiles a graph in the fixture's precision, and runs it on x. withMaps gives each run
// cells that have no maps yet.
func (f *fixture) planJob(ctx context.Context, g *graph.Graph, x sparse, withMaps bool) (j job, err error) {
	precision := graph.WithPrecision(f.Precision)
	if f.Precision == tensor.Int8 {
		calibration, err := calibrate(ctx, g, x)
		if err != nil {
			return j, err
		}
		precision = graph.WithInt8(calibration)
		j.integer = slices.ContainsFunc(calibration.Layers, func(l graph.Layer) bool { return l.Input != nil })
	}
	plan, err := g.Compile(precision)
	if err != nil {
		return j, err
	}
	j.run = func(out *output) (err error) {
		input := x
		if withMaps {
			if input, err = lattice.New(f.coords, x.Features()); err != nil {
				return err
			}
			defer input.FreeCells()
		}
		results, err := plan.RunAll(ctx, input)
		out.add(results...)
		for _, y := range results {
			y.Free()
		}
		return err
	}
	results, err := plan.RunAll(ctx, x)
	if err != nil {
		return j, err
	}
	j.bytes = int64((*op.Value)(x).Type().Bytes())
	for _, y := range results {
		j.bytes += int64(ir.Unwrap(y).Type().Bytes())
		y.Free()
	}
	j.flop, err = plan.FLOP(ctx, x)
	return j, err
}

func calibrate(ctx context.Context, g *graph.Graph, x sparse) (*graph.Calibration, error) {
	c, err := graph.NewCalibrator(g)
	if err == nil {
		err = c.Observe(ctx, x)
	}
	if err != nil {
		return nil, err
	}
	return c.Calibration()
}
