package latticetest_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/cells"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/precision"
	"github.com/golattice/go-lattice/tensor"
	"github.com/golattice/go-lattice/train"
)

// projection is a loss whose gradient is the same arbitrary values on any device.
type projection struct{}

func (projection) Evaluate(outputs []graph.Value) (loss float64, _ []*tensor.Tensor, _ error) {
	y := ir.Unwrap(outputs[0]).Dense()
	values := kit.Must(op.DownloadAs[float64](y))
	for i, v := range values {
		values[i] = math.Sin(float64(3*i + 1))
		loss += v * values[i]
	}
	return loss, []*tensor.Tensor{(*tensor.Tensor)(kit.Must(op.UploadFloats(y.Type(), values)))}, nil
}

// problem is a graph with its inputs.
type problem struct {
	graph  *graph.Graph
	inputs []graph.Value
}

// problems has each case that can be traced, and the operators that need inputs of other kinds.
func problems(d *tensor.Device, dtype tensor.DType, rows, channels int) map[string]problem {
	x, o := random(rows, channels)
	all := map[string]problem{}
	add := func(name string, module any, dtype tensor.DType, inputs ...graph.Value) {
		inputs = kit.Must(precision.Convert(inputs, dtype, precision.OnDevice(d)))
		described := make([]graph.Input, len(inputs))
		for i, v := range inputs {
			t := ir.Unwrap(v).Type()
			described[i] = graph.Input{Device: d, DType: tensor.DType(t.DType), Stride: t.Support.Layout().Stride, Channels: append(t.Shape, 0)[1]}
		}
		all[name] = problem{kit.Must(graph.Trace(kit.Must(precision.Convert(module, dtype, precision.OnDevice(d))), described...)), inputs}
	}
	for name, module := range cases(o) {
		switch m := module.(type) {
		case untraced:
		case pair:
			add(name, m.layer, dtype, x, m.other)
			add(name+" on the same cells", m.layer, dtype, x, kit.Must(lattice.New(kit.Must(x.Coords()), m.other.Features(), lattice.WithStride(2, 2, 2),
				lattice.WithRange(inputRange[0], inputRange[1], inputRange[2]), lattice.WithBatches(2))))
		case lookUp:
			add(name, m.Embedding, dtype, kit.Dense(home, []int32{3, 0, 3, 7}))
		default:
			add(name, module, dtype, x)
		}
	}
	for name, option := range map[string]lattice.Option{
		"voxelize sum":        lattice.SumOfDuplicates(),
		"voxelize mean":       lattice.MeanOfDuplicates(),
		"voxelize in a range": lattice.WithRange(2, 1, 1),
	} {
		add(name, func(features *tensor.Tensor) (sparse, error) {
			xyz, batch := o.points(d)
			y, _, err := lattice.Voxelize(xyz, kit.Must(features.Cast(tensor.Float32)), lattice.Grid{Size: [3]float64{2, 1, 1}, Batch: batch}, option)
			return y, err
		}, dtype, x.Features())
	}
	add("voxelize and gather", func(features *tensor.Tensor) (*tensor.Tensor, error) {
		xyz, batch := o.points(d)
		y, points, _ := lattice.Voxelize(xyz, kit.Must(features.Cast(tensor.Float32)), lattice.Grid{Size: [3]float64{2, 1, 1}, Batch: batch})
		return points.Gather(y)
	}, dtype, x.Features())
	add("taken apart and made again", func(x sparse) (sparse, error) {
		active := kit.Must(op.Apply(cells.RowCount{}, ir.Unwrap(x)))
		y := kit.Must(op.Apply(cells.Make{Layout: op.Layout{Stride: x.Stride()}}, ir.Unwrap(kit.Must(x.Coords())), ir.Unwrap(x.Features()), active))
		return x.WithFeatures(sparse(y).Features())
	}, dtype, x)
	return all
}

// gradients returns the loss, and each gradient by name.
func (p problem) gradients(t *testing.T) (float64, map[string][]float64) {
	g, err := train.Differentiate(t.Context(), p.graph, projection{}, p.inputs...)
	require.NoError(t, err)
	defer g.Free()
	all := map[string][]float64{}
	for name, gradient := range g.Weights {
		all[name] = kit.Must(tensor.Values[float64](gradient))
	}
	for i, gradient := range g.Inputs {
		if gradient != nil {
			all[fmt.Sprint("input ", i)] = kit.Must(tensor.Values[float64](gradient))
		}
	}
	return g.Loss, all
}

// variables returns each value that the loss depends on smoothly, and how to replace it.
func (p problem) variables() (values map[string]*op.Value, with func(name string, v *op.Value) problem) {
	g, values := kit.Must(ir.Inline((*ir.Handle)(p.graph).Graph())), map[string]*op.Value{}
	for v, name := range g.WeightNames {
		values[name] = v
	}
	for i, v := range p.inputs {
		values[fmt.Sprint("input ", i)] = ir.Unwrap(v)
	}
	return values, func(name string, v *op.Value) problem {
		changed := problem{(*graph.Graph)(ir.Wrap(kit.Must(ir.WithConstants(g, map[*op.Value]*op.Value{values[name]: v})))), nil}
		for _, in := range p.inputs {
			if ir.Unwrap(in) == values[name] {
				in = ir.Public(v).(graph.Value)
			}
			changed.inputs = append(changed.inputs, in)
		}
		return changed
	}
}

func TestEveryGradientMatchesFiniteDifferences(t *testing.T) {
	t.Parallel()
	for name, p := range problems(home, tensor.Float64, 30, 6) {
		t.Run(name, func(t *testing.T) {
			h, tolerance, r, checked := 1e-6, 1e-6, kit.Seeded(1), 0
			if p.graph.Outputs()[0].DType == tensor.Float32 { // voxelizing, which is linear
				h, tolerance = 0.5, 1e-5
			}
			_, gradients := p.gradients(t)
			variables, with := p.variables()
			for which, v := range variables {
				if !v.Type().DType.IsFloat() {
					continue
				}
				values, direction := kit.Must(op.DownloadAs[float64](v)), r.Floats(v.Type().Bytes()/8)
				loss := func(step float64) float64 {
					moved := make([]float64, len(values))
					for i := range moved {
						moved[i] = values[i] + step*float64(direction[i])
					}
					loss, _ := with(which, kit.Must(op.Upload(v.Type(), moved))).gradients(t)
					return loss
				}
				want, got := (loss(h)-loss(-h))/(2*h), 0.0
				for i, g := range gradients[which] {
					got += g * float64(direction[i])
				}
				if want != 0 {
					require.Len(t, gradients[which], len(values), which)
				}
				require.InDelta(t, want, got, tolerance*max(math.Abs(want), 1), which)
				checked += len(gradients[which])
			}
			require.Positive(t, checked)
		})
	}
}

func TestEveryDeviceGivesTheGradientsOfTheReference(t *testing.T) {
	t.Parallel()
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		if testing.Short() && kit.Interpreted(d) {
			t.Skip("slow under the race detector")
		}
		for _, rows := range []int{0, kit.Scaled(d, 200, 24)} {
			reference := problems(home, tensor.Float32, rows, kit.Scaled(d, 18, 6))
			for name, p := range problems(d, tensor.Float32, rows, kit.Scaled(d, 18, 6)) {
				if rows == 0 && name == "global max" {
					continue // an empty batch has no maximum
				}
				t.Run(fmt.Sprint(name, ",rows=", rows), func(t *testing.T) {
					_, want := reference[name].gradients(t)
					_, got := p.gradients(t)
					require.Len(t, got, len(want))
					for which, values := range want {
						largest := 1.0
						for _, v := range values {
							largest = max(largest, math.Abs(v))
						}
						require.Len(t, got[which], len(values))
						require.InDeltaSlice(t, values, got[which], 2e-5*largest, which)
					}
				})
			}
		}
	})
}
