package cuda

import "github.com/golattice/go-lattice/internal/backend"

var (
	_ backend.Learner = (*Backend)(nil)
	_ backend.Blender = (*Backend)(nil)
)

var (
	totalColumns  = kernel{"batchnorm", "total_columns"}
	measure       = kernel{"batchnorm", "measure"}
	normScaling   = kernel{"batchnorm", "norm_scaling"}
	normGradients = kernel{"batchnorm", "norm_gradients"}
)

// SumColumns implements backend.Learner.
func (b *Backend) SumColumns(dst, left, right backend.Matrix) (err error) {
	t := b.begin()
	defer t.End(&err)
	products := right.Present()
	if !products {
		right = left
	}
	partials := t.sumBlocks(left, right)
	t.each(totalColumns, left.Cols, matrix(dst), partials, partials.Rows, products)
	return nil
}

// Measure implements backend.Learner.
func (b *Backend) Measure(dst, x backend.Matrix) (err error) {
	t := b.begin()
	defer t.End(&err)
	partials := t.sumBlocks(x, x)
	t.each(measure, x.Cols, dst, partials, partials.Rows, float64(x.Rows))
	return nil
}

// NormScaling implements backend.Learner.
func (b *Backend) NormScaling(dst backend.Matrix, n backend.BatchNorm) (err error) {
	t := b.begin()
	defer t.End(&err)
	t.each(normScaling, dst.Cols, matrix(dst), matrix(n.Mean), matrix(n.Variance), matrix(n.Weight), matrix(n.Bias), n.Eps)
	return nil
}

// NormGradients implements backend.Learner.
func (b *Backend) NormGradients(dWeight, dBias, factors, dy, x backend.Matrix, n backend.BatchNorm) (err error) {
	t := b.begin()
	defer t.End(&err)
	partials := t.sumBlocks(dy, x)
	t.each(normGradients, x.Cols, matrix(dWeight), matrix(dBias), matrix(factors), partials, partials.Rows, float64(x.Rows),
		matrix(n.Mean), matrix(n.Variance), matrix(n.Weight), n.Eps)
	return nil
}

// Blend implements backend.Blender.
func (b *Backend) Blend(dst, left, right, scaleLeft, scaleRight, shift backend.Matrix) (err error) {
	t := b.begin()
	defer t.End(&err)
	t.eachElement(computing("batchnorm", "blend", dst.DType), dst, matrix(dst), matrix(left), matrix(right), scaleLeft, scaleRight, shift)
	return nil
}
