package cuda

import (
	"context"
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
)

// This file has the checks of the kernels for training. The CPU is neither a Learner nor a Scatterer, so
// each check has plain loops for it, which expect the same values in the same order.

// roundedGradients has both sizes of square. With TF32, that is what float32 is rounded to.
func roundedGradients(t *trial) {
	for _, factors := range []backend.DType{backend.Float16, backend.BFloat16, backend.Float32} {
		for _, channels := range []int{20, 50} {
			x, dy := t.noise(backend.Float32, trialRows, channels), t.noise(backend.Float32, trialRows, channels+1)
			t.compute(x.DType, x.Cols, dy.Cols, func(dst backend.Matrix) error {
				if b, ok := t.tried.(backend.Learner); ok {
					return b.RoundedWeightGradient(context.Background(), dst, x, dy, nil, 1, factors)
				}
				return t.WeightGradient(context.Background(), dst, x, dy, nil, 1)
			})
		}
	}
}

// batchNorms has one channel, and more than one block of rows.
func batchNorms(t *trial) {
	const rows, eps, weight, bias = backend.ReduceRows + 4, 0.25, 1.5, -0.5
	x, dy := t.noise(backend.Float32, rows, 1), t.noise(backend.Float32, rows, 1)
	if b, ok := t.tried.(backend.Learner); ok {
		measured, given := t.matrix(backend.Float64, 2, 1), send(t, backend.Float32, 1, []float32{weight, bias})
		n := backend.BatchNorm{Mean: measured.Row(0), Variance: measured.Row(1), Weight: given.Row(0), Bias: given.Row(1), Eps: eps}
		found := t.matrix(backend.Float32, 8, 1)
		t.do(func() error { return b.Measure(measured, x) })
		t.do(func() error { return b.SumColumns(found.Row(0), dy, x) })
		t.do(func() error { return b.NormScaling(found.Slice(1, 2), n) })
		t.do(func() error { return b.NormGradients(found.Row(3), found.Row(4), found.Slice(5, 3), dy, x, n) })
		t.show(found.Slice(0, 5))
		t.compute(x.DType, rows, 1, func(dst backend.Matrix) error {
			return t.tried.(backend.Blender).Blend(dst, dy, x, found.Row(5), found.Row(6), found.Row(7))
		})
		return
	}
	xs, dys := t.floats(x), t.floats(dy)
	var mean, square, dBias, product float64
	for i, v := range xs {
		mean, square = mean+float64(v)/rows, square+float64(v*v)/rows
		dBias, product = dBias+float64(dys[i]), product+float64(dys[i]*v)
	}
	deviation := math.Sqrt(square - mean*mean + eps)
	scale, dWeight := weight/deviation, (product-mean*dBias)/deviation
	t.expect(product, scale, bias-mean*scale, dWeight, dBias)
	for i, v := range xs {
		t.expect(scale * (float64(dys[i]) - (dBias+(float64(v)-mean)/deviation*dWeight)/rows))
	}
}

func losses(t *trial) {
	const classes = 3
	scores, rows := t.noise(backend.Float32, 4, classes), []int32{3, 0, 3, 1}
	l := backend.Labels{Labels: []int32{2, 3, 0, 1}, Weights: []float64{1, 2, 3, 1}, Emphasis: []float32{1, 2, 1, 0.5}, Sets: [][]int32{{0, 2}}}
	if b, ok := t.tried.(backend.Learner); ok {
		l.Rows = send(t, backend.Int32, 1, rows)
		dst := t.matrix(scores.DType, scores.Rows, classes)
		t.number(func() (float64, error) { return b.CrossEntropy(dst, scores, l) })
		t.show(dst)
		return
	}
	const total = 7 // of the weights
	values, allowed := t.floats(scores), append([][]int32{{0}, {1}, {2}}, l.Sets...)
	loss, gradient := 0.0, make([]float64, len(values))
	for i := 0; i < len(rows) && t.err == nil; i++ {
		share, first := l.Weights[l.Labels[i]]*float64(l.Emphasis[i])/total, rows[i]*classes
		addLogSum := func(set []int32, factor float64) {
			sum := 0.0
			for _, c := range set {
				sum += math.Exp(float64(values[first+c]))
			}
			loss += factor * math.Log(sum)
			for _, c := range set {
				gradient[first+c] += factor * math.Exp(float64(values[first+c])) / sum
			}
		}
		addLogSum([]int32{0, 1, 2}, share)
		addLogSum(allowed[l.Labels[i]], -share)
	}
	t.expect(loss)
	t.expect(gradient...)
}

func updates(t *trial) {
	rules := []backend.Rule{
		{Adam: true, Scale: 0.5, Rate: 0.25, Pull1: 0.1, Pull2: 1, Eps: 0.5, Keep: 0.75},
		{Scale: 0.5, Rate: 0.25, Momentum: 0.75, Decay: 0.125},
	}
	var l backend.Lesson
	for _, n := range []int{5, 300} {
		next := func() backend.Matrix { return t.noise(backend.Float32, 1, n) }
		l.Parameters = append(l.Parameters, backend.Parameter{Values: next(), Gradient: next(), Moments: []backend.Matrix{next(), next()}, Decays: n > 5})
	}
	if b, ok := t.tried.(backend.Learner); ok {
		running, measured := send(t, backend.Float32, 1, []float32{0, 1}), send(t, backend.Float64, 1, []float64{10, 3})
		l.Batches = []backend.BatchStatistics{{Measured: measured, Mean: running.Row(0), Variance: running.Row(1), Rows: 2}}
		for _, r := range rules {
			t.do(func() error { return b.Learn(l, r) })
		}
		for _, p := range l.Parameters {
			t.show(p.Values)
		}
		t.number(func() (float64, error) { return b.GradientNorm(l) })
		t.show(running)
		return
	}
	squares := 0.0
	for _, p := range l.Parameters {
		values, gradient, moments := t.floats(p.Values), t.floats(p.Gradient), [][]float32{t.floats(p.Moments[0]), t.floats(p.Moments[1])}
		for _, r := range rules {
			r.Apply(values, gradient, moments, p.Decays)
		}
		for i, v := range values {
			t.expect(float64(v))
			squares += float64(gradient[i] * gradient[i])
		}
	}
	const taken = 1 - (1-backend.NormMomentum)*(1-backend.NormMomentum) // in two steps
	t.expect(math.Sqrt(squares), 10*taken, 1+(2*3-1)*taken)
}

// scatters has one channel, and so few rows that the answers are written out.
func scatters(t *trial) {
	b, ok := t.tried.(backend.Scatterer)
	if !ok {
		t.values = slices.Concat(
			[]float64{1, -1, 0, 1, 1}, // the list
			[]float64{2, 12},          // the sums
			[]float64{2, 0, 3, 2, 2},  // the gradient of the means
			[]float64{0, 0, 3, 6, 0},  // that of the maxima
			[]float64{0, 3, 0, 6, 0},  // that of the pool
		)
		return
	}
	x, dy := send(t, backend.Float32, 1, []float32{2, 9, 2, 5, 5}), send(t, backend.Float32, 1, []float32{3, 6})
	g := backend.Groups{Order: send(t, backend.Int32, 1, []int32{2, 4, 0, 3}), Starts: send(t, backend.Int32, 1, []int32{0, 1, 4})}
	t.compute(backend.Int32, x.Rows, 1, func(dst backend.Matrix) error { return b.GroupOfRows(dst, g) })
	groupOf := send(t, backend.Int32, 1, []int32{1, -1, 0, 1, 1})
	t.compute(x.DType, dy.Rows, 1, func(dst backend.Matrix) error { return b.ScatterSum(dst, x, groupOf, backend.Matrix{}) })
	maxima := send(t, backend.Float32, 1, []float32{2, 5})
	for _, r := range []backend.Reduction{backend.Mean, backend.Max} {
		t.compute(x.DType, x.Rows, 1, func(dst backend.Matrix) error { return b.ScatterGradient(dst, dy, x, maxima, groupOf, r) })
	}
	table := send(t, backend.Int32, 2, []int32{0, 1, 3, 4})
	m := own(t, func() (backend.Map, error) { return t.LoadMap(table, x.Rows) })
	inverse := own(t, func() (backend.Map, error) { return t.Invert(m) })
	t.compute(x.DType, x.Rows, 1, func(dst backend.Matrix) error { return b.MaxPoolGradient(dst, dy, x, m, inverse) })
}
