package cpu

import (
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/parallel"
	"github.com/golattice/go-lattice/internal/simd"
)

// mostBlockCols bounds the output channels in one job.
const mostBlockCols = 256

// blockColsFor gives a tile's sums half of the second-level cache, and leaves the rest to its input
// and to one position's weights. The size in bytes is negative if it is not known.
func blockColsFor(cache int) int {
	if cache <= 0 {
		return mostBlockCols / 2
	}
	return min(max(cache/2/(4*tileRows)&^63, 64), mostBlockCols)
}

// block is a range of output channels.
type block struct {
	first, cols int
	// In a convolution: its number, its group of channels, and where its weights start.
	index, group, packed int
}

// blocksOf cuts channels into nearly equal blocks.
func (b *Backend) blocksOf(channels int) (blocks []block) {
	const multiple = 16
	width := parallel.Chunks(parallel.Chunks(channels, max(1, parallel.Chunks(channels, b.blockCols))), multiple) * multiple
	for first := 0; first < channels; first += width {
		blocks = append(blocks, block{first: first, cols: min(width, channels-first)})
	}
	return blocks
}

// weights are stored in the order that a job reads them: by block, then by
// position, then as the block's product has them.
type weights[X, S any] struct {
	packed        backend.Matrix // one column
	volume, depth int
	blocks        []block
	products      []simd.Product[X, S]            // for each block
	halves        []simd.Product[uint16, float32] // the same for 16-bit inputs, if they need not be widened first
	// narrow weights have groups of a few channels, down to the one of a depthwise layer. So a block spans many
	// groups, and has a plain row of weights for each channel of a group.
	narrow bool
}

func newWeights[X, S any](b *Backend, dtype backend.DType, volume, depth, cols, groups int, product func(depth, cols int) simd.Product[X, S]) *weights[X, S] {
	w, size := &weights[X, S]{volume: volume, depth: depth}, 0
	for group := range groups {
		for _, bl := range b.blocksOf(cols / groups) {
			p := product(depth, bl.cols)
			w.blocks, w.products = append(w.blocks, block{group*cols/groups + bl.first, bl.cols, len(w.blocks), group, size}), append(w.products, p)
			size += volume * p.Size()
		}
	}
	w.packed = b.Matrix(dtype, size, 1)
	return w
}

func (w *weights[X, S]) Free() { w.packed.Free() }

// at returns a block's weights for the positions from lo up to hi.
func (w *weights[X, S]) at(bl block, lo, hi int) backend.Matrix {
	size := w.products[bl.index].Size()
	return w.packed.Slice(bl.packed+lo*size, (hi-lo)*size)
}

// Pack implements backend.Convolver.
func (b *Backend) Pack(src backend.Matrix, volume, groups int) (backend.Weights, error) {
	if !vectorized(src) {
		return b.plain.Pack(src, volume, groups)
	}
	if depth := src.Rows / volume; depth*groups == src.Cols && b.Kernels.HasGroups(depth) && (depth == 1 || groups > 1) {
		return b.packNarrow(src, volume), nil
	}
	if _, ok := b.Kernels.BrainPairs(src.Rows/volume, src.Cols); ok && src.DType == backend.BFloat16 {
		return b.packBrainPairs(src, volume, groups), nil
	}
	w := newWeights(b, src.DType, volume, src.Rows/volume, src.Cols, groups, b.Kernels.Floats)
	for _, bl := range w.blocks {
		if p, ok := b.Kernels.Halves(src.DType == backend.BFloat16, w.depth, bl.cols); ok && src.DType != backend.Float32 {
			w.halves = append(w.halves, p)
		}
	}
	parallel.For(b.threads, volume, func(_, position int) {
		for i, bl := range w.blocks {
			to, from := w.at(bl, position, position+1), src.Slice(position*w.depth, w.depth).Columns(bl.first, bl.cols)
			if src.DType == backend.Float32 {
				simd.Pack(&w.products[i], backend.Host[float32](to), rowsOf(from))
			} else {
				simd.Pack(&w.products[i], backend.Host[uint16](to), matrixOf[uint16](from))
			}
		}
	})
	return w, nil
}

func (b *Backend) packNarrow(src backend.Matrix, volume int) *weights[float32, float32] {
	w := newWeights(b, src.DType, volume, src.Rows/volume, src.Cols, 1, b.Kernels.Floats)
	w.narrow = true
	for _, bl := range w.blocks {
		for row := range src.Rows {
			position, rowBytes := row/w.depth, bl.cols*src.DType.Size()
			to := backend.Host[byte](w.at(bl, position, position+1))[row%w.depth*rowBytes:]
			copy(to, backend.Host[byte](src.Slice(row, 1).Columns(bl.first, bl.cols)))
		}
	}
	return w
}
