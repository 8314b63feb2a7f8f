package cpu

import (
	"bytes"
	"hash/crc32"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/parallel"
)

// Far from any point a bird's-eye view has one value, and along each border it has a few more, which the
// padding makes. This file finds such pixels by their bits, so it need not know where an image came from.
//
// Pixels of one image that are known to be equal form a class, which has the number of the first of them.

const (
	outside = -1 // the class of the padding
	alone   = -2 // in place of a class, for a pixel that equals no other
)

// classify returns the class of each pixel of m. It may miss that two are equal, which only costs time.
func (b *Backend) classify(m backend.Matrix, size [2]int) []int32 {
	rows, width, pixels := bytesOf(m), size[1], area(size)
	classes := get[int32](b, m.Rows)
	// At first each pixel only names an equal neighbour.
	parallel.Ranges(b.threads, m.Rows/width, parallel.Chunks(tileRows, width), func(lo, hi int) {
		for line := lo; line < hi; line++ {
			first, top := line*width, line%size[0] == 0
			for p := first; p < first+width; p++ {
				switch {
				case p > first && bytes.Equal(rows.row(p), rows.row(p-1)):
					classes[p] = int32(p - 1)
				case !top && bytes.Equal(rows.row(p), rows.row(p-width)):
					classes[p] = int32(p - width)
				default:
					classes[p] = alone
				}
			}
		}
	})

	runs := map[uint32]int32{} // by checksum, to join the stretches that objects cut apart
	for first := 0; first < m.Rows; first += pixels {
		clear(runs)
		for p, end := first, first+pixels; p < end; p++ {
			equal := classes[p]
			if startsRun := equal == alone && p+1 < end && classes[p+1] == int32(p); startsRun {
				sum := crc32.ChecksumIEEE(rows.row(p))
				if earlier, ok := runs[sum]; ok && bytes.Equal(rows.row(p), rows.row(int(earlier))) {
					equal = earlier
				} else {
					runs[sum] = int32(p)
				}
			}
			if equal == alone {
				continue
			}
			if classes[equal] == alone {
				classes[equal] = equal
			}
			classes[p] = classes[equal]
		}
	}
	return classes
}

// pixelWindows is what each output pixel of a layer depends on.
type pixelWindows struct {
	b     *Backend
	layer backend.ImageLayer
	table backend.Matrix // the kernel map
	taps  []int32        // its elements
	// inputs and residuals are classes. The second is nil if there is no residual.
	inputs, residuals []int32
}

// pixelWindows returns what must be freed, even with an error.
func (p imagePass) windows() (*pixelWindows, error) {
	w := &pixelWindows{b: p.b, layer: p.layer, inputs: p.b.classify(p.src, p.layer.In)}
	if p.residual.Present() {
		w.residuals = p.b.classify(p.residual, p.layer.Out)
	}
	w.table = p.b.Matrix(backend.Int32, p.dst.Rows, p.layer.Kernel.Volume())
	w.taps = backend.Host[int32](w.table)
	if p.m != nil {
		return w, p.m.Table(w.table)
	}
	for pixel := range w.taps {
		w.taps[pixel] = int32(pixel)
	}
	return w, nil
}

func (w *pixelWindows) free() {
	w.table.Free()
	put(w.b, w.inputs)
	put(w.b, w.residuals)
}

func (w *pixelWindows) of(pixel int) []int32 { return w.taps[pixel*w.table.Cols:][:w.table.Cols] }

func (w *pixelWindows) class(tap int32) int32 {
	if tap < 0 {
		return outside
	}
	return w.inputs[tap]
}

// unique reports whether a pixel depends on one that is alone.
func (w *pixelWindows) unique(pixel int) bool {
	for _, tap := range w.of(pixel) {
		if w.class(tap) == alone {
			return true
		}
	}
	return w.residuals != nil && w.residuals[pixel] == alone
}

// equal reports whether p, which is not unique, must have the result of q.
func (w *pixelWindows) equal(p, q int) bool {
	others := w.of(q)
	for i, tap := range w.of(p) {
		if w.class(tap) != w.class(others[i]) {
			return false
		}
	}
	return w.residuals == nil || w.residuals[p] == w.residuals[q]
}

// hash counts classes from the image's first pixel, so that collisions do not depend on the batch.
func (w *pixelWindows) hash(pixel int) (h uint64) {
	image := pixel / area(w.layer.Out)
	mix := func(class int32, size [2]int) {
		if class != outside {
			class -= int32(image * area(size))
		}
		h = (h ^ h>>29 ^ uint64(uint32(class))) * 0x9e3779b97f4a7c15
	}
	for _, tap := range w.of(pixel) {
		mix(w.class(tap), w.layer.In)
	}
	if w.residuals != nil {
		mix(w.residuals[pixel], w.layer.Out)
	}
	return h
}

// sources returns, for each output pixel, the first of its image with the same window. That may be itself.
func (w *pixelWindows) sources() []int32 {
	const unknown = -1
	pixels, width := area(w.layer.Out), w.layer.Out[1]
	period := 1 // of the result of a constant image, along a line
	if w.layer.Transposed {
		period = w.layer.Kernel.Stride[1]
	}
	sources := get[int32](w.b, w.table.Rows)
	parallel.Ranges(w.b.threads, len(sources)/width, parallel.Chunks(tileRows, width), func(lo, hi int) {
		for first := lo * width; first < hi*width; first += width {
			for p := first; p < first+width; p++ {
				switch {
				case w.unique(p):
					sources[p] = int32(p)
				case p-period >= first && w.equal(p, p-period):
					sources[p] = int32(p - period)
				default:
					sources[p] = unknown
				}
			}
		}
	})

	seen := map[uint64]int32{}
	for first := 0; first < len(sources); first += pixels {
		clear(seen)
		for p := first; p < first+pixels; p++ {
			if sources[p] != unknown {
				sources[p] = sources[sources[p]]
				continue
			}
			h := w.hash(p)
			earlier, ok := seen[h]
			if !ok || !w.equal(p, int(earlier)) {
				earlier = int32(p)
				seen[h] = earlier
			}
			sources[p] = earlier
		}
	}
	return sources
}
