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
func (b *Backend) WeightGradient(ctx context.Context, dst, x, dy backend.Matrix, m backend.Map, groups int) (err error) {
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
		width := 16
		for width < min(max(depth, cols), 64) {
			width *= 2
		}
		k, grid := kernel{"gradient", fmt.Sprint("outer_products_", width)}, [2]int{segments * volume, parallel.Chunks(depth, width) * parallel.Chunks(cols, width)}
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
	blocks, both := parallel.Chunks(left.Rows, backend.ReduceRows), make([]float64, 2*left.Cols)
	partials, totals := t.alloc(backend.Float64, blocks, len(both)), t.alloc(backend.Float64, 1, len(both))
	t.each(columnSums, blocks*left.Cols, left.Cols, partials, matrix(left), matrix(right), left.Rows)
	t.eachElement(addSegments, totals, matrix(totals), matrix(partials), blocks)
	t.Do(func() error { return b.Download(hostmem.As[byte](both), totals) })
	return both[:left.Cols], both[left.Cols:], nil
}
