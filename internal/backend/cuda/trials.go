package cuda

import (
	"bytes"
	"context"
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/activation"
	"github.com/golattice/go-lattice/internal/backend"
)

// This file has the work with which each family of kernels is checked.

// indexing goes from points down three levels, with the maps between them.
func indexing(t *trial) {
	const points = 1100 // more than one block of the sort
	t.echo()
	xyz := t.noise(backend.Float32, points, 3)
	var v backend.Voxels
	t.do(func() (err error) {
		v, err = t.Voxelize(backend.Points{XYZ: xyz, VoxelSize: [3]float32{0.5, 0.5, 2}}, xyz, backend.Mean)
		return err
	})
	if t.err != nil {
		return
	}
	t.made = append(t.made, v.Cells, v.Features, v.Rows)
	t.show(v.Rows)
	if t.show(v.Features); v.Features.Rows == 0 {
		return
	}
	t.compute(backend.Float32, points, 3, func(dst backend.Matrix) error { return t.Gather(dst, v.Features, v.Rows, 0) })
	t.compute(backend.Float32, points, 3, func(dst backend.Matrix) error { return t.Combine(dst, xyz, xyz, backend.Mul) })
	fine, halve := v.Cells, backend.Unclipped(cube(2, 2))
	if b, ok := t.tried.(backend.Foreseer); ok {
		levels := []backend.Derivation{{CellRule: halve.Rule(), From: []int{0}}, {CellRule: halve.Rule(), From: []int{1}}}
		t.do(func() error { return b.Foresee(fine, levels) })
	}
	for range 3 { // the last was not foreseen
		coarse := own(t, func() (backend.Cells, error) { return t.Outputs(fine, halve) })
		down := own(t, func() (backend.Map, error) { return t.Map(fine, coarse, halve.Geometry) })
		up := own(t, func() (backend.Map, error) { return t.Invert(down) })
		if t.err != nil {
			return
		}
		t.show(coarse.Coords())
		t.compute(backend.Int32, fine.Coords().Rows, up.Volume(), up.Table)
		t.number(func() (float64, error) {
			pairs, err := up.Pairs()
			return float64(pairs), err
		})
		fine = coarse
	}
}

// echo sends enough bytes up and down that they take a stream of their own.
func (t *trial) echo() {
	sent := make([]byte, 100_000)
	for i := range sent {
		sent[i] = byte(i % 251)
	}
	m, back := send(t, backend.Uint8, 1, sent), make([]byte, len(sent))
	t.do(func() error { return t.Download(back, m) })
	t.values = append(t.values, float64(bytes.Compare(sent, back)))
}

// convolution is a layer for which convKernel chooses that kernel.
func convolution(precision, name string) func(*trial) {
	dtype := map[string]backend.DType{"f32": backend.Float32, "tf32": backend.Float32, "f16": backend.Float16, "bf16": backend.BFloat16}[precision]
	channels := map[string][2]int{"conv_32": {4, 30}, "conv_64": {12, 64}, "conv_96": {12, 96}, "conv_128": {12, 128}, deepKernel: {128, 128}}[name]
	return func(t *trial) {
		t.convolve(dtype, channels[0], channels[1], 1)
		if name == "conv_32" { // that one was unfolded
			t.convolve(dtype, 40, channels[1], 1)
		}
	}
}

func (t *trial) convolve(dtype backend.DType, cin, cout, groups int) {
	_, m := t.patch()
	x, given := t.noise(dtype, trialRows, cin), t.noise(dtype, 27*cin/groups, cout)
	w := own(t, func() (backend.Weights, error) { return t.Pack(given, 27, groups) })
	e := backend.Epilogue{
		Scale: t.noise(backend.Float32, 1, cout), Shift: t.noise(backend.Float32, 1, cout), Residual: t.noise(dtype, trialRows, cout),
		Activation: activation.Func{Kind: activation.LeakyReLU, Alpha: 0.5},
	}
	t.compute(dtype, trialRows, cout, func(dst backend.Matrix) error { return t.Conv(context.Background(), dst, x, w, m, e) })
}

func direct(t *trial) {
	t.convolve(backend.Float32, 4, 4, 4)
	_, m := t.patch()
	x := t.noise(backend.Float32, trialRows, 4)
	t.compute(x.DType, x.Rows, x.Cols, func(dst backend.Matrix) error { return t.Pool(dst, x, m, backend.Max, backend.Matrix{}) })
}

func norms(t *trial) {
	x := t.noise(backend.Float32, 5, 40)
	for _, norm := range []backend.RowNorm{backend.LayerNorm, backend.Softmax} {
		t.compute(x.DType, x.Rows, x.Cols, func(dst backend.Matrix) error { return t.NormRows(dst, x, norm, 1e-5, backend.Epilogue{}) })
	}
}

func reductions(t *trial) {
	starts := []int32{0, 3, backend.ReduceRows + 10}
	g := backend.Groups{Starts: send(t, backend.Int32, 1, starts), Sizes: backend.SizesOf(starts)}
	x := t.noise(backend.Float32, int(starts[2]), 3)
	t.compute(x.DType, len(g.Sizes), x.Cols, func(dst backend.Matrix) error { return t.Reduce(dst, x, g, backend.Mean) })
}

func gradients(t *trial) {
	const channels = 9
	_, m := t.patch()
	x, dy := t.noise(backend.Float32, trialRows, channels), t.noise(backend.Float32, trialRows, channels)
	t.compute(x.DType, 27*channels, channels, func(dst backend.Matrix) error { return t.WeightGradient(context.Background(), dst, x, dy, m, 1) })
	t.compute(x.DType, x.Rows, x.Cols, func(dst backend.Matrix) error { return t.Slope(dst, dy, x, activation.Func{Kind: activation.ReLU}) })
	t.do(func() error {
		sums, products, err := t.ColumnSums(x, dy)
		t.values = slices.Concat(t.values, sums, products)
		return err
	})
}

// classes has loops of its own for the CPU, which is no Classifier.
func classes(t *trial) {
	x, rows := t.noise(backend.Float32, 6, 5), []int32{5, 0, 3, 3, 1}
	if b, ok := t.tried.(backend.Classifier); ok {
		onCard, confidences := send(t, backend.Int32, 1, rows), t.matrix(backend.Float32, len(rows), 1)
		t.compute(backend.Uint8, len(rows), 1, func(dst backend.Matrix) error { return b.Classify(dst, confidences, x, onCard) })
		t.show(confidences)
		return
	}
	scores := t.floats(x)
	t.values = make([]float64, 2*len(rows))
	for i, at := range rows {
		row := scores[int(at)*x.Cols:][:x.Cols]
		greatest, sum := slices.Max(row), 0.0
		for _, v := range row {
			sum += math.Exp(float64(v - greatest))
		}
		t.values[i], t.values[len(rows)+i] = float64(slices.Index(row, greatest)), 1/sum
	}
}
