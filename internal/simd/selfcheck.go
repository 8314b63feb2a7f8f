package simd

import "slices"

// agreesWithGo runs each product once, on a problem that takes every path through it.
func (k *Kernels) agreesWithGo() bool {
	twin := portable()
	for _, s := range k.floats {
		if !slices.Equal(k.trialOfFloats(s.width), twin.trialOfFloats(s.width)) {
			return false
		}
	}
	for width := range k.halves {
		if !slices.Equal(k.trialOfHalves(width, false), twin.trialOfHalves(width, false)) || !slices.Equal(k.trialOfHalves(width, true), twin.trialOfHalves(width, true)) {
			return false
		}
	}
	for _, s := range k.brainPairs {
		if !slices.Equal(k.trialOfBrainPairs(s.width), twin.trialOfBrainPairs(s.width)) {
			return false
		}
	}
	for _, s := range k.integers {
		if !slices.Equal(k.trialOfIntegers(s.width), twin.trialOfIntegers(s.width)) {
			return false
		}
	}
	return true
}

// The trials have lists with a whole group and a tall part of one, and with a low part.
const (
	trialRows  = 23
	trialSteps = 5
)

func (k *Kernels) trialOfFloats(cols int) []float32 {
	p := k.Floats(trialSteps, cols)
	w := make([]float32, p.Size())
	Pack(&p, w, counting[float32](trialSteps, cols, -7, 7))
	return trial(&p, counting[float32](trialRows, trialSteps, -5, 5), w)
}

func (k *Kernels) trialOfHalves(cols int, brain bool) []float32 {
	const depth = 5 * lanes
	floats, x := k.Floats(depth, cols), counting[float32](trialRows, depth, -5, 5)
	w := make([]float32, floats.Size())
	Pack(&floats, w, counting[float32](depth, cols, -7, 7))
	p, ok := k.Halves(brain, depth, cols)
	if !ok {
		return trial(&floats, x, w)
	}
	return trial(&p, narrowed(x, brain), w)
}

func (k *Kernels) trialOfBrainPairs(cols int) []float32 {
	const depth = 2 * trialSteps
	p, _ := k.BrainPairs(depth, cols)
	w := make([]float32, p.Size())
	PackBrainPairs(&p, w, narrowed(counting[float32](depth, cols, -7, 7), true))
	return trial(&p, narrowed(counting[float32](trialRows, depth, -5, 5), true), w)
}

func narrowed(m Rows, brain bool) Matrix[uint16] {
	to, convert := Matrix[uint16]{make([]uint16, len(m.Data)), m.Stride}, portableF16
	if brain {
		convert = portableBF16
	}
	convert.Narrow(to.Data, m.Data)
	return to
}

func (k *Kernels) trialOfIntegers(cols int) []int32 {
	const depth = trialSteps * CodesInStep
	p := k.Integers(depth, cols)
	w := make([]int32, p.Size())
	k.PackIntegers(&p, w, counting[int8](depth, cols, -64, 64), counting[uint8](1, depth, 3, 9).Data)
	return trial(&p, counting[uint8](trialRows, depth, 0, 255), w)
}

func trial[X, S any](p *Product[X, S], x Matrix[X], w []S) []S {
	acc, l := Matrix[S]{make([]S, trialRows*p.cols), p.cols}, Lists{Starts: []int32{0, trialRows, trialRows + 1}}
	for i := range int32(trialRows + 1) {
		l.Pairs = append(l.Pairs, Pair{In: i * 5 % trialRows, Out: i % trialRows})
	}
	p.MulAdd(acc, x, l.Range(0, 1), w, true)
	p.MulAdd(acc, x, l, slices.Repeat(w, 2), false)
	return acc.Data
}

// counting returns a matrix that counts from lo to hi, again and again. Whole numbers sum exactly in any order.
func counting[T float32 | int8 | uint8](rows, cols, lo, hi int) Matrix[T] {
	m := Matrix[T]{make([]T, rows*cols), cols}
	for i := range m.Data {
		m.Data[i] = T(lo + i%(hi-lo+1))
	}
	return m
}
