package cpu

import (
	"context"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/ints"
	"github.com/golattice/go-lattice/internal/parallel"
)

// A layer of images goes in three steps. Pixels whose windows repeat an earlier one's are found (repeats.go).
// The others are computed, by Winograd's method (winograd.go) or through a part of the map. Then the
// repeats are copied.

var _ backend.ImageConvolver = (*Backend)(nil)

// ConvImage implements backend.ImageConvolver.
func (b *Backend) ConvImage(
	ctx context.Context, dst, src backend.Matrix, w, transformed backend.Weights, m backend.Map, l backend.ImageLayer, e backend.Epilogue,
) error {
	p := imagePass{b: b, dst: dst, src: src, residual: e.Residual, m: m, layer: l}
	p.direct = func(dst, residual backend.Matrix, m backend.Map) error {
		own := e
		own.Residual = residual
		return b.Conv(ctx, dst, src, w, m, own)
	}
	if filters, ok := transformed.(*winogradWeights); ok && vectorized(src) {
		p.shortcut = func(wanted []bool) { winograd{b, dst, src, filters, l, e, wanted}.run(ctx) }
	}
	return p.run(ctx)
}

// ConvImageCodes implements backend.ImageConvolver.
func (b *Backend) ConvImageCodes(
	ctx context.Context, dst, src backend.Matrix, w backend.Weights, m backend.Map, l backend.ImageLayer, e backend.CodeEpilogue,
) error {
	p := imagePass{b: b, dst: dst, src: src, residual: e.Residual, m: m, layer: l}
	p.direct = func(dst, residual backend.Matrix, m backend.Map) error {
		own := e
		own.Residual = residual
		return b.ConvCodes(ctx, dst, src, w, m, own)
	}
	return p.run(ctx)
}

// imagePass is one run of a layer of images.
type imagePass struct {
	b                  *Backend
	dst, src, residual backend.Matrix
	m                  backend.Map
	layer              backend.ImageLayer
	// direct is the plain convolution, for the outputs of any map.
	direct func(dst, residual backend.Matrix, m backend.Map) error
	// shortcut, unless it is nil, computes some of the wanted pixels, and clears their flags.
	shortcut func(wanted []bool)
}

const (
	// leastPixels is the smallest image that repays the setting up of a shortcut.
	leastPixels = 256
	// partRows is the most pixels that are computed apart at once, for each thread.
	partRows = 4 * tileRows
)

func area(size [2]int) int { return size[0] * size[1] }

// worthSearching reports whether computing a pixel costs much more than comparing and copying it.
func worthSearching(l backend.ImageLayer) bool {
	const leastTerms, leastProducts, mostPositions = 256, 1 << 15, 49
	positions := l.Kernel.Volume()
	terms := positions * l.InChannels // in one sum
	if l.Transposed {
		terms = terms / l.Kernel.Stride[0] / l.Kernel.Stride[1]
	}
	large := max(area(l.In), area(l.Out)) >= leastPixels
	readsAll := area(l.In)/positions <= area(l.Out) // as comparing does
	return large && readsAll && positions <= mostPositions && terms >= leastTerms && terms*l.OutChannels >= leastProducts
}

func (p imagePass) run(ctx context.Context) error {
	if p.dst.Rows == 0 || p.shortcut == nil && !worthSearching(p.layer) {
		return p.direct(p.dst, p.residual, p.m)
	}
	w, err := p.windows()
	defer w.free()
	if err != nil {
		return err
	}
	sources := w.sources()
	defer put(p.b, sources)
	wanted := get[bool](p.b, len(sources))
	defer put(p.b, wanted)
	for pixel, source := range sources {
		wanted[pixel] = int(source) == pixel
	}
	if p.shortcut != nil {
		p.shortcut(wanted)
	}
	if err := ctx.Err(); err != nil {
		return err
	}

	list := get[int32](p.b, len(sources))
	defer put(p.b, list)
	left := 0
	for pixel, is := range wanted {
		list[left] = int32(pixel)
		left += ints.One(is)
	}
	if p.shortcut == nil && left > len(list)*3/4 { // moving them would cost what is saved
		return p.direct(p.dst, p.residual, p.m)
	}
	for first, step := 0, partRows*p.b.threads; first < left; first += step {
		if err := p.computePart(w, list[first:min(first+step, left)]); err != nil {
			return err
		}
	}
	p.b.moveRows(p.dst, p.dst, len(sources), func(pixel int) (to, from int) { return pixel, int(sources[pixel]) })
	return nil
}

// computePart convolves some pixels as if they were all the outputs, and then puts them in their places.
func (p imagePass) computePart(w *pixelWindows, pixels []int32) error {
	b := p.b
	table := b.Matrix(backend.Int32, len(pixels), w.table.Cols)
	defer table.Free()
	b.copyRows(table, w.table, pixels, nil)
	m, err := b.LoadMap(table, p.src.Rows)
	if err != nil {
		return err
	}
	defer m.Free()
	// With the whole map's order of sums, a pixel has the same bits either way.
	m.(*pairMap).cover = cover{0, 1}
	if p.m != nil {
		m.(*pairMap).cover = p.m.(*pairMap).cover
	}

	var residual backend.Matrix
	if p.residual.Present() {
		residual = b.Matrix(p.residual.DType, len(pixels), p.residual.Cols)
		defer residual.Free()
		b.copyRows(residual, p.residual, pixels, nil)
	}
	part := b.Matrix(p.dst.DType, len(pixels), p.dst.Cols)
	defer part.Free()
	if err := p.direct(part, residual, m); err != nil {
		return err
	}
	b.moveRows(p.dst, part, len(pixels), func(i int) (to, from int) { return int(pixels[i]), i })
	return nil
}

// moveRows makes n copies of a row of src to a row of dst. It skips those of a row to itself.
func (b *Backend) moveRows(dst, src backend.Matrix, n int, rows func(i int) (to, from int)) {
	out, in, same := bytesOf(dst), bytesOf(src), dst == src
	parallel.Ranges(b.threads, n, tileRows, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			if to, from := rows(i); to != from || !same {
				copy(out.row(to), in.row(from))
			}
		}
	})
}

// byteRows is a matrix of any dtype.
type byteRows struct {
	data          []byte
	stride, width int
}

func bytesOf(m backend.Matrix) byteRows {
	return byteRows{backend.Host[byte](m), m.Stride * m.DType.Size(), m.Cols * m.DType.Size()}
}

func (r byteRows) row(i int) []byte { return r.data[i*r.stride:][:r.width] }
