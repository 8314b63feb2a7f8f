package latticetest_test

import (
	"context"
	"math"

	"github.com/golattice/go-lattice/bev"
	"github.com/golattice/go-lattice/conv"
	"github.com/golattice/go-lattice/dense"
	"github.com/golattice/go-lattice/feature"
	"github.com/golattice/go-lattice/graph"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/tensor"
)

// A case that has no layer in package nn is a function, with weights that a test can convert and move.
type steps[Out any] struct {
	forward func(x sparse, w []array) (Out, error)
	weights []array
}

type array = *tensor.Tensor

func (s steps[Out]) Forward(x sparse) (Out, error) { return s.forward(x, s.weights) }

func with[Out any](forward func(x sparse, w []array) (Out, error), weights ...array) steps[Out] {
	return steps[Out]{forward, weights}
}

func positive[T feature.Tensor](x T) T {
	return kit.Must(feature.AddScalar(kit.Must(feature.Abs(x)), 1))
}

func firstChannel(x sparse) array { return kit.Must(feature.Channels(x.Features(), 0, 1)) }

// square is an operator of a user's own.
var square = &graph.Function{
	Name: "square", RowWise: true,
	Forward: func(_ context.Context, in []graph.Value) ([]graph.Value, error) {
		y, err := lattice.Mul(in[0].(sparse), in[0].(sparse))
		return []graph.Value{y}, err
	},
	Gradient: func(_ context.Context, in, _ []graph.Value, dy []array) ([]array, error) {
		dx, err := feature.Mul(kit.Must(feature.MulScalar(dy[0], 2)), in[0].(sparse).Features())
		return []array{dx}, err
	},
}

func arithmeticCases(o operands) map[string]any {
	c, w := o.c, o.weight
	return map[string]any{
		"sqrt":       with(func(x sparse, _ []array) (sparse, error) { return feature.Sqrt(positive(x)) }),
		"log":        with(func(x sparse, _ []array) (sparse, error) { return feature.Log(positive(x)) }),
		"reciprocal": with(func(x sparse, _ []array) (sparse, error) { return feature.Reciprocal(positive(x)) }),
		"clamp":      with(func(x sparse, _ []array) (sparse, error) { return feature.Clamp(x, -0.5, math.Inf(1)) }),
		"elu":        with(func(x sparse, _ []array) (sparse, error) { return feature.ELU(x, 1.5) }),
		"above":      with(func(x sparse, _ []array) (sparse, error) { return lattice.Mul(x, kit.Must(feature.Above(x, 0.25))) }),
		"scalars": with(func(x sparse, _ []array) (sparse, error) {
			return feature.DivScalar(kit.Must(feature.MulScalar(kit.Must(feature.AddScalar(x, 3)), 0.7)), -1.3)
		}),
		"div": pair{func(x, other sparse) (sparse, error) {
			return lattice.Join{Keep: lattice.Outer, LeftFill: 2, RightFill: -0.5}.Div(x, positive(other))
		}, o.other},
		"last channel":      with(func(x sparse, _ []array) (sparse, error) { return feature.Channels(x, -1, math.MaxInt) }),
		"times a vector":    with(func(x sparse, w []array) (sparse, error) { return feature.Mul(x, w[0]) }, w(c)),
		"less than a row":   with(func(x sparse, w []array) (sparse, error) { return feature.Min(x, w[0]) }, w(1, c)),
		"over a column":     with(func(x sparse, _ []array) (sparse, error) { return feature.Div(x, positive(firstChannel(x))) }),
		"column less a row": with(func(x sparse, w []array) (array, error) { return feature.Sub(firstChannel(x), w[0]) }, w(3)),
		"features side by side": with(func(x sparse, _ []array) (sparse, error) {
			return x.WithFeatures(kit.Must(dense.Cat(1, x.Features(), firstChannel(x))))
		}),
		"squeeze and excite": with(func(x sparse, _ []array) (sparse, error) {
			gates := kit.Must(feature.Sigmoid(kit.Must(conv.GlobalMeanPool(x))))
			return lattice.Mul(x, kit.Must(lattice.Broadcast(gates, x)))
		}),
		"function": with(func(x sparse, _ []array) (sparse, error) { return kit.Must(square.Call(x))[0].(sparse), nil }),
		"mapped": with(func(x sparse, w []array) (sparse, error) {
			return conv.Mapped(x, w[0], w[2], x, conv.WithBias(w[1]))
		}, w(3, c, 3), w(3), o.neighbours),
	}
}

func selectionCases(o operands) map[string]any {
	locate := func(x sparse) *lattice.Points {
		xyz, batch := o.points(x.Device())
		return kit.Must(lattice.Locate(x, xyz, lattice.Grid{Size: [3]float64{2, 1, 0.5}, Origin: [3]float64{0, -0.25, 0}, Batch: batch}))
	}
	return map[string]any{
		"where": with(func(x sparse, _ []array) (sparse, error) {
			return lattice.Where(x, kit.Must(feature.Above(firstChannel(x), 0)))
		}),
		"top cells": with(func(x sparse, _ []array) (sparse, error) { return lattice.TopK(x, firstChannel(x), 3) }),
		"top counts": with(func(x sparse, _ []array) (sparse, error) {
			return lattice.TopCounts(x, firstChannel(x), kit.Dense(x.Device(), []int64{2, 0}))
		}),
		"gather": with(func(x sparse, _ []array) (array, error) { return feature.Gather(x, locate(x).Rows()) }),
		"gather and scatter": with(func(x sparse, _ []array) (sparse, error) {
			points := locate(x)
			return points.Scatter(kit.Must(feature.AddScalar(kit.Must(points.Gather(x)), 1)))
		}),
		"gather and sum": with(func(x sparse, _ []array) (sparse, error) {
			points := locate(x)
			return points.Scatter(kit.Must(points.Gather(x)), lattice.SumOfDuplicates())
		}),
	}
}

// imageCases work on the input from above, 7 pixels by 4, on a background.
func imageCases(o operands) map[string]any {
	c, w := o.c, o.weight
	view := bev.View{Size: [3]int{7, 4, inputRange[2] - 1}, Offset: [3]int{-1, -1, 0}}
	background := w(1, c, 7, 4)
	inView := func(x sparse) sparse { return kit.Must(toRange.Forward(x)) }
	onImage := func(layer func(image array, w []array) (array, error), weights ...array) steps[array] {
		return with(func(x sparse, w []array) (array, error) {
			return layer(kit.Must(feature.Add(kit.Must(bev.Image(inView(x), view)), w[0])), w[1:])
		}, append([]array{background}, weights...)...)
	}
	same, wide := dense.Square(3).WithPadding(1), dense.Window{Size: [2]int{2, 3}, Stride: [2]int{2, 1}, Padding: [2]int{0, 2}, Dilation: [2]int{1, 2}}
	return map[string]any{
		"conv2d": onImage(func(x array, w []array) (array, error) { return dense.Conv(x, w[0], same, dense.WithBias(w[1])) }, w(9, c, 2), w(2)),
		"conv2d strided, dilated and grouped": onImage(func(x array, w []array) (array, error) {
			return dense.Conv(x, w[0], wide, dense.WithGroups(2))
		}, w(6, c/2, 2)),
		"conv2d transposed": onImage(func(x array, w []array) (array, error) {
			return dense.Transposed(x, w[0], wide, dense.WithOutputPadding(1, 0))
		}, w(6, c, 1)),
		"max pool2d":               onImage(func(x array, _ []array) (array, error) { return dense.MaxPool(x, same.WithStride(2)) }),
		"mean pool2d":              onImage(func(x array, _ []array) (array, error) { return dense.MeanPool(x, same.WithStride(2), false) }),
		"mean pool2d with padding": onImage(func(x array, _ []array) (array, error) { return dense.MeanPool(x, same.WithStride(2), true) }),
		"global mean pool2d":       onImage(func(x array, _ []array) (array, error) { return dense.GlobalMeanPool(x) }),
		"upsample2d":               onImage(func(x array, _ []array) (array, error) { return dense.Upsample(x, 1, 2) }),
		"batch norm2d": onImage(func(x array, w []array) (array, error) {
			return dense.BatchNorm(x, w[0], w[1], w[2], nil, 2)
		}, w(c), w(c), w(c)),
		"permute and reshape": onImage(func(x array, _ []array) (array, error) {
			return dense.Reshape(kit.Must(dense.Permute(x, 0, 3, 1, 2)), 0, -1, 7)
		}),
		"slice and cat": onImage(func(x array, _ []array) (array, error) {
			return dense.Cat(2, kit.Must(dense.Slice(x, 2, -2, 7)), kit.Must(dense.Slice(x, -2, 1, 2)))
		}),
		"top values": with(func(x sparse, _ []array) (array, error) {
			values, _, err := dense.TopK(x.Features(), 2)
			return values, err
		}),
		"image and back": with(func(x sparse, _ []array) (sparse, error) {
			return bev.Sample(kit.Must(bev.Image(inView(x), view)), inView(x), view)
		}),
		"heights and back": with(func(x sparse, _ []array) (sparse, error) {
			return bev.ExpandHeight(kit.Must(bev.CompressHeight(inView(x), view)), inView(x), view)
		}),
		"to volume": with(func(x sparse, _ []array) (array, error) { return lattice.ToVolume(inView(x), [3]int{6, 3, 3}) }),
	}
}
