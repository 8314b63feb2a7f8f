package cpu

import (
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/parallel"
	"github.com/golattice/go-lattice/internal/simd"
)

// Transforms implements backend.ImageConvolver.
func (b *Backend) Transforms(l backend.ImageLayer) bool {
	const leastChannels, leastWeights = 16, 2048 // with fewer, the transforms cost what they save
	g := l.Kernel
	plain := g.Size == [3]int{3, 3, 1} && g.Stride == backend.Point().Stride && g.Dilation == backend.Point().Dilation
	large := area(l.Out) >= leastPixels && min(l.Out[0], l.Out[1]) >= squareSide
	wide := min(l.InChannels, l.OutChannels) >= leastChannels && l.InChannels*l.OutChannels >= leastWeights
	return plain && !l.Transposed && large && wide
}

// winogradWeights are stored by block and then by point. They are float32 for 16-bit features too, since
// interpolating would magnify their rounding.
type winogradWeights struct {
	packed   backend.Matrix
	blocks   []block
	products []simd.Product[float32, float32] // for each block
}

func (w *winogradWeights) Free() { w.packed.Free() }

func (w *winogradWeights) at(bl block, point int) []float32 {
	size := w.products[bl.index].Size()
	return backend.Host[float32](w.packed)[bl.packed+point*size:][:size]
}

// PackTransformed implements backend.ImageConvolver. It returns nil for weights that must go the direct way:
// float64, and those that are not finite when transformed.
func (b *Backend) PackTransformed(src backend.Matrix) (backend.Weights, error) {
	if !vectorized(src) {
		return nil, nil //nolint:nilnil // no weights is an answer
	}
	s := scratch{b: b}
	defer func() { put(b, s.weights) }()
	depth := src.Rows / 9
	transformed := get[float32](b, points*depth*src.Cols)
	defer put(b, transformed)
	b.transformFilters(strided(transformed, 0, src.Cols), s.load(&s.weights, src), depth)
	if sum, _ := b.Kernels.Moments(transformed); sum*0 != 0 {
		return nil, nil //nolint:nilnil // as above
	}

	w, size := &winogradWeights{blocks: b.blocksOf(src.Cols)}, 0
	for i := range w.blocks {
		w.blocks[i].index, w.blocks[i].packed = i, size
		w.products = append(w.products, b.Kernels.Floats(depth, w.blocks[i].cols))
		size += points * w.products[i].Size()
	}
	w.packed = b.Matrix(backend.Float32, size, 1)
	parallel.For(b.threads, points, func(_, point int) {
		for i, bl := range w.blocks {
			simd.Pack(&w.products[i], w.at(bl, point), strided(transformed, point*depth*src.Cols+bl.first, src.Cols))
		}
	})
	return w, nil
}

// transformFilters turns depth rows for each of 9 positions into depth rows for each point.
func (b *Backend) transformFilters(dst, src simd.Rows, depth int) {
	cols := dst.Stride
	parallel.For(b.threads, depth, func(_, in int) {
		for out := range cols {
			tap := func(y, x int) float64 { return float64(src.Data[((3*y+x)*depth+in)*src.Stride+out]) }
			var lines [3][windowSide]float64
			for y := range lines {
				lines[y] = simd.EvaluateFilter(tap(y, 0), tap(y, 1), tap(y, 2))
			}
			for x := range windowSide {
				for y, v := range simd.EvaluateFilter(lines[0][x], lines[1][x], lines[2][x]) {
					dst.Data[((y*windowSide+x)*depth+in)*cols+out] = float32(v)
				}
			}
		}
	})
}
