package simd

import (
	"github.com/golattice/go-lattice/internal/half"
	"github.com/golattice/go-lattice/internal/hostmem"
)

// halvesFunc is a mulAddFunc whose inputs are float16, or with brain bfloat16, and whose weights have been widened.
// Its depth is whole vectors, up to deepestHalves.
type halvesFunc func(acc []float32, accStride int, x []uint16, xStride int, pairs []Pair, starts []int32, w []float32, wStride, depth, panels int, overwrite, brain bool)

const deepestHalves = 512

// Halves is [Kernels.Floats] for inputs of 16 bits. It takes the same weights, and gives the bits that widening
// the inputs would. It returns false if that is the only way.
func (k *Kernels) Halves(brain bool, depth, cols int) (p Product[uint16, float32], ok bool) {
	if k.halves == nil || depth%lanes != 0 || depth > deepestHalves {
		return p, false
	}
	p = Product[uint16, float32]{steps: depth, cols: cols}
	for i, r := range cut(k.floats, cols) {
		routine := k.halves[r.width]
		p.runs[i].width, p.runs[i].panels = r.width, r.panels
		p.runs[i].routine = func(acc []float32, accStride int, x []uint16, xStride int, pairs []Pair, starts []int32, w []float32, wStride, depth, panels int, overwrite bool) {
			routine(acc, accStride, x, xStride, pairs, starts, w, wStride, depth, panels, overwrite, brain)
		}
	}
	return p, true
}

// BrainPairs returns the product of bfloat16 inputs and weights that takes two channels in a step, as some
// processors can, with subnormals taken for 0. It returns false if that would be no gain.
func (k *Kernels) BrainPairs(depth, cols int) (p Product[uint16, float32], ok bool) {
	if k.brainPairs == nil || depth%2 != 0 {
		return p, false
	}
	return Product[uint16, float32]{cut(k.brainPairs, cols), depth / 2, cols, 0}, true
}

// PackBrainPairs is Pack for such a product. A word of its weights has those of two channels, the first in its low half.
func PackBrainPairs(p *Product[uint16, float32], dst []float32, src Matrix[uint16]) {
	words := Matrix[uint32]{make([]uint32, p.steps*p.cols), p.cols}
	for i := range 2 * p.steps {
		step := words.Row(i/2, p.cols)
		for c, w := range src.Row(i, p.cols) {
			step[c] |= uint32(w) << (i % 2 * 16)
		}
	}
	Pack(p, hostmem.As[uint32](dst), words)
}

var mulAddBrainPairsGo = eachPanel(2, 0, func(in []uint16, w []float32) (sums [lanes]float32) {
	for words := hostmem.As[uint32](w); len(in) >= 2; in, words = in[2:], words[lanes:] {
		first, second := half.FromBF16(in[0]), half.FromBF16(in[1])
		for i, word := range words[:lanes] {
			sums[i] += second * half.FromBF16(uint16(word>>16))
			sums[i] += first * half.FromBF16(uint16(word))
		}
	}
	return sums
})
