package cuda

import (
	"context"
	"fmt"

	"github.com/golattice/go-lattice/internal/activation"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/cuda/kernels"
	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/parallel"
)

var (
	outerProductsDirect = kernel{"gradient", "outer_products_direct"}
	columnSums          = kernel{"gradient", "column_sums"}
	addSegments         = kernel{"gradient", "add_segments"}
)

// WeightGradient implements backend.Differentiator.
func (b *Backend) WeightGradient(ctx context.Context, dst, x, dy backend.Matrix, m backend.Map, groups int) error {
	return b.RoundedWeightGradient(ctx, dst, x, dy, m, groups, backend.Float32)
}

// outerKernel returns the kernel for a layer, and the side of its squares.
func (b *Backend) outerKernel(factors backend.DType, channels int) (_ kernel, width int) {
	var name string
	file, width := "outer", 32
	switch {
	case factors == backend.Float16:
		name = "f16"
	case factors == backend.BFloat16 && b.Device.Card().Capability >= 80:
		name = "bf16"
	case b.info.TF32:
		name = "tf32"
	default:
		file, name, width = "gradient", "products", 16
	}
	for width < min(channels, 64) {
		width *= 2
	}
	return kernel{file, fmt.Sprintf("outer_%s_%d", name, width)}, width
}

// RoundedWeightGradient implements backend.Learner.
func (b *Backend) RoundedWeightGradient(ctx context.Context, dst, x, dy backend.Matrix, m backend.Map, groups int, factors backend.DType) (err error) {
	const mostSegments, budget = 64, 1 << 24 // values of partial sums
	t := b.begin()
	defer t.End(&err)
	t.Do(ctx.Err)
	var entries backend.Matrix
	if m != nil {
		entries = m.(*tiledMap).entries
	}
	depth, cols := x.Cols/groups, dy.Cols/groups
	volume, most := dst.Rows/depth, max(min(mostSegments, budget/(dst.Rows*dst.Cols)), 1)
	segmentRows := max(parallel.Chunks(dy.Rows, most*kernels.Threads), 2) * kernels.Threads
	segments := parallel.Chunks(dy.Rows, segmentRows)
	sums := t.alloc(dst.DType, segments*dst.Rows, dst.Cols)
	if dst.DType == backend.Float64 || groups > 1 && depth < leastTiledDepth {
		t.eachElement(outerProductsDirect, sums, matrix(sums), matrix(x), matrix(dy), entries, volume, dy.Rows, segmentRows, depth, cols)
	} else {
		k, width := b.outerKernel(factors, max(depth, cols))
		grid := [2]int{segments * volume, parallel.Chunks(depth, width) * parallel.Chunks(cols, width)}
		for g := range groups {
			t.launch(k, grid, kernels.Threads, sums.Columns(g*cols, cols), sums.Stride, x.Columns(g*depth, depth), x.Stride,
				dy.Columns(g*cols, cols), dy.Stride, entries, volume, dy.Rows, segmentRows, depth, cols)
		}
	}
	t.eachElement(addSegments, dst, matrix(dst), matrix(sums), segments)
	return nil
}

// Slope implements backend.Differentiator.
func (b *Backend) Slope(dst, dy, x backend.Matrix, f activation.Func) (err error) {
	t := b.begin()
	defer t.End(&err)
	t.eachElement(computing("gradient", "slope", dst.DType), dst, matrix(dst), matrix(dy), matrix(x), int(f.Kind), f.Alpha, f.Threshold)
	return nil
}

// ColumnSums implements backend.Differentiator.
func (b *Backend) ColumnSums(left, right backend.Matrix) (sums, products []float64, err error) {
	t := b.begin()
	defer t.End(&err)
	both := make([]float64, 2*left.Cols)
	totals := t.sumColumns(left, right)
	t.Do(func() error { return b.Download(hostmem.As[byte](both), totals) })
	return both[:left.Cols], both[left.Cols:], nil
}

// sumColumns returns one float64 row: the sums of the columns of left, and then of left·right.
func (t *task) sumColumns(left, right backend.Matrix) backend.Matrix {
	partials, totals := t.sumBlocks(left, right), t.alloc(backend.Float64, 1, 2*left.Cols)
	t.eachElement(addSegments, totals, matrix(totals), matrix(partials), partials.Rows)
	return totals
}

// sumBlocks is sumColumns with a row for each block of rows.
func (t *task) sumBlocks(left, right backend.Matrix) backend.Matrix {
	partials := t.alloc(backend.Float64, parallel.Chunks(left.Rows, backend.ReduceRows), 2*left.Cols)
	t.each(columnSums, partials.Rows*left.Cols, left.Cols, partials, matrix(left), matrix(right), left.Rows)
	return partials
}
