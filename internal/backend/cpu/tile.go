package cpu

import (
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/parallel"
	"github.com/golattice/go-lattice/internal/simd"
)

// tile is the part of an output that one job owns.
type tile struct {
	firstRow, rows int
	block
}

func (t tile) of(m backend.Matrix) backend.Matrix {
	return m.Slice(t.firstRow, t.rows).Columns(t.first, t.cols)
}

// stagedRows is a multiple of every register shape's height.
const stagedRows = 48

// scratch is one worker's memory.
type scratch struct {
	b                      *Backend
	sums, operand, weights []float32
	pairs                  [stagedRows]simd.Pair
	widened                backend.Matrix // the 16-bit weights that weights holds
}

// floats resizes one of the worker's buffers, and leaves its contents arbitrary.
func (s *scratch) floats(buf *[]float32, n int) []float32 {
	if cap(*buf) < n {
		put(s.b, *buf)
		*buf = get[float32](s.b, n)
	}
	return (*buf)[:n]
}

// accumulator returns rows for a tile's sums, with arbitrary contents.
func (s *scratch) accumulator(t tile) simd.Rows {
	stride := simd.Padded(t.cols)
	return simd.Rows{Data: s.floats(&s.sums, t.rows*stride), Stride: stride}
}

func (b *Backend) eachJob(jobs int, do func(s *scratch, job int)) {
	workers := make([]scratch, parallel.Workers(b.threads, jobs))
	for i := range workers {
		workers[i].b = b
	}
	parallel.For(b.threads, jobs, func(worker, job int) { do(&workers[worker], job) })
	for i := range workers {
		put(b, workers[i].sums)
		put(b, workers[i].operand)
		put(b, workers[i].weights)
	}
}

func (b *Backend) eachTile(rows int, blocks []block, do func(*scratch, tile)) {
	b.eachJob(parallel.Chunks(rows, tileRows)*len(blocks), func(s *scratch, job int) {
		first := job / len(blocks) * tileRows
		do(s, tile{first, min(tileRows, rows-first), blocks[job%len(blocks)]})
	})
}

// staged converts input rows into x a few at a time, and calls use while they are in cache.
func staged[To, From any](s *scratch, x simd.Matrix[To], src simd.Matrix[From], cols int, convert func([]To, []From), pairs []simd.Pair, use func(simd.Matrix[To], simd.Lists)) {
	for ; len(pairs) > 0; pairs = pairs[min(stagedRows, len(pairs)):] {
		some := pairs[:min(stagedRows, len(pairs))]
		for i, p := range some {
			convert(x.Row(i, cols), src.Row(int(p.In), cols))
			s.pairs[i] = simd.Pair{In: int32(i), Out: p.Out}
		}
		use(x, oneList(s.pairs[:len(some)]))
	}
}

// rowReader returns a function that reads single rows of m as float32.
func (b *Backend) rowReader(m backend.Matrix) func(s *scratch, row int32) []float32 {
	if m.DType == backend.Float32 {
		rows := rowsOf(m)
		return func(_ *scratch, row int32) []float32 { return rows.Row(int(row), m.Cols) }
	}
	widen, narrow := b.converter(m.DType).Widen, backend.Host[uint16](m)
	return func(s *scratch, row int32) []float32 {
		wide := s.floats(&s.operand, m.Cols)
		widen(wide, narrow[int(row)*m.Stride:][:m.Cols])
		return wide
	}
}

func convertRows[To, From any](convert func([]To, []From), dst []To, dstStride int, src []From, srcStride, rows, cols int) {
	if dstStride == cols && srcStride == cols {
		rows, cols = 1, rows*cols
	}
	for r := range rows {
		convert(dst[r*dstStride:][:cols], src[r*srcStride:][:cols])
	}
}

func (b *Backend) converter(dtype backend.DType) *simd.Converter {
	if dtype == backend.Float16 {
		return &b.Kernels.F16
	}
	return &b.Kernels.BF16
}

func matrixOf[T any](m backend.Matrix) simd.Matrix[T] {
	return simd.Matrix[T]{Data: backend.Host[T](m), Stride: m.Stride}
}

func rowsOf(m backend.Matrix) simd.Rows { return matrixOf[float32](m) }
