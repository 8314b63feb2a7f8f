package cpu

import (
	"math"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/ints"
	"github.com/golattice/go-lattice/internal/parallel"
)

// partial is what a block of a group's rows comes to, for each channel.
type partial struct{ values, squares []float64 }

// reduceBlocks returns the partials of each group's blocks, in order.
func (b *Backend) reduceBlocks(src backend.Matrix, g backend.Groups, r backend.Reduction, withSquares bool) [][]partial {
	type job struct {
		partial     *partial
		first, rows int
	}
	var jobs []job
	groups, order, starts := make([][]partial, len(g.Sizes)), backend.Host[int32](g.Order), backend.Host[int32](g.Starts)
	for group, size := range g.Sizes {
		groups[group] = make([]partial, parallel.Chunks(int(size), backend.ReduceRows))
		for i := range groups[group] {
			first := i * backend.ReduceRows
			jobs = append(jobs, job{&groups[group][i], int(starts[group]) + first, min(backend.ReduceRows, int(size)-first)})
		}
	}
	width := src.Cols * (1 + ints.One(withSquares))
	memory, rowOf := make([]float64, len(jobs)*width), b.rowReader(src)
	b.eachJob(len(jobs), func(s *scratch, i int) {
		j, own := jobs[i], memory[i*width:][:width]
		p := partial{own[:src.Cols], own[src.Cols:]}
		if *j.partial = p; r == backend.Max {
			fill(p.values, math.Inf(-1))
		}
		for rank := j.first; rank < j.first+j.rows; rank++ {
			row := rowOf(s, rowAt(order, rank))
			accumulate(p.values, row, r)
			for c, v := range row[:len(p.squares)] {
				p.squares[c] += float64(v) * float64(v)
			}
		}
	})
	return groups
}

func accumulate[T float32 | float64](total []float64, row []T, r backend.Reduction) {
	row = row[:len(total)]
	if r == backend.Max {
		for c, v := range row {
			total[c] = max(total[c], float64(v))
		}
		return
	}
	for c, v := range row {
		total[c] += float64(v)
	}
}

// Reduce implements backend.Pooler.
func (b *Backend) Reduce(dst, src backend.Matrix, g backend.Groups, r backend.Reduction) error {
	if !vectorized(src) {
		return b.plain.Reduce(dst, src, g, r)
	}
	groups := b.reduceBlocks(src, g, r, false)
	b.eachTile(dst.Rows, b.blocksOf(dst.Cols), func(s *scratch, t tile) {
		out := s.accumulator(t)
		clear(out.Data)
		for i, blocks := range groups[t.firstRow:][:t.rows] {
			if len(blocks) == 0 {
				continue
			}
			total, divisor := blocks[0].values[t.first:][:t.cols], 1.0
			for _, p := range blocks[1:] {
				accumulate(total, p.values[t.first:], r)
			}
			if r == backend.Mean {
				divisor = float64(g.Sizes[t.firstRow+i])
			}
			for c, v := range total {
				out.Data[i*out.Stride+c] = float32(v / divisor)
			}
		}
		s.finish(dst, out, backend.Epilogue{}, t)
	})
	return nil
}
