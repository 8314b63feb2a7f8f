package cuda

import (
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/parallel"
)

var (
	reduceBlocks    = kernel{"reduce", "reduce_blocks"}
	reduceGroups    = kernel{"reduce", "reduce_groups"}
	groupStatistics = kernel{"reduce", "group_statistics"}
)

// partials returns room for a float64 row for each block of each group.
func (t *task) partials(g backend.Groups, cols int) (m backend.Matrix, blocks int) {
	for _, size := range g.Sizes {
		blocks = max(blocks, parallel.Chunks(int(size), backend.ReduceRows))
	}
	return t.alloc(backend.Float64, len(g.Sizes)*blocks, cols), blocks
}

// Reduce implements backend.Pooler.
func (b *Backend) Reduce(dst, src backend.Matrix, g backend.Groups, r backend.Reduction) (err error) {
	t := b.begin()
	defer t.End(&err)
	if g.Sizes == nil {
		t.eachElement(reduceMembers, dst, matrix(dst), matrix(src), g.Order, g.Starts, int(r))
		return nil
	}
	values, blocks := t.partials(g, src.Cols)
	t.eachElement(reduceBlocks, values, values, backend.Matrix{}, blocks, matrix(src), g.Order, g.Starts, int(r))
	t.eachElement(reduceGroups, dst, matrix(dst), values, blocks, g.Starts, int(r))
	return nil
}

// NormGroups implements backend.Normalizer.
func (b *Backend) NormGroups(dst, src backend.Matrix, g backend.Groups, of backend.Matrix, channels int, eps float64, e backend.Epilogue) (err error) {
	t := b.begin()
	defer t.End(&err)
	runs := src.Cols / channels
	values, blocks := t.partials(g, src.Cols)
	squares, statistics := t.alloc(backend.Float64, values.Rows, values.Cols), t.alloc(backend.Float64, len(g.Sizes)*runs, 2)
	t.eachElement(reduceBlocks, values, values, squares, blocks, matrix(src), g.Order, g.Starts, int(backend.Sum))
	t.each(groupStatistics, statistics.Rows, runs, statistics, values, squares, blocks, g.Starts, channels, eps)
	t.eachElement(computing("norm", "norm_groups", dst.DType), dst, matrix(dst), epilogue(e), matrix(src), statistics, of, of.Stride, channels)
	t.activateRest(dst, e)
	return nil
}

// NormRows implements backend.Normalizer.
func (b *Backend) NormRows(dst, src backend.Matrix, n backend.RowNorm, eps float64, e backend.Epilogue) (err error) {
	const warp = 32
	t := b.begin()
	defer t.End(&err)
	t.each(computing("norm", "norm_rows", dst.DType), dst.Rows*warp, dst.Cols, matrix(dst), epilogue(e), matrix(src), int(n), eps)
	t.activateRest(dst, e)
	return nil
}
