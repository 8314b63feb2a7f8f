// Package simd holds the inner loops of the CPU back end. Each exists in
// portable Go, which defines it, and in assembly, which _gen generates. Build
// with the tag purego (or noasm) to leave the assembly out.
package simd

import (
	"slices"
	"sync"

	"github.com/golattice/go-lattice/internal/activation"
)

//go:generate go run -C _gen . -out ../kernels_amd64.s -stubs ../kernels_amd64.go -pkg simd
//go:generate go run -C _gen ./neon -out ../kernels_arm64

// Kernels is the set of routines for one instruction set.
type Kernels struct {
	// ISA names the instruction set.
	ISA string
	// F16 and BF16 convert to and from the 16-bit formats.
	F16, BF16 Converter
	Vector

	floats     []shape[mulAddFunc[float32, float32]]
	integers   []shape[mulAddFunc[uint8, int32]]
	halves     map[int]halvesFunc                   // for each width of floats, or nil
	brainPairs []shape[mulAddFunc[uint16, float32]] // nil unless they are faster than halves
	codeBias   int32                                // what the integer routines take from each code, to make it signed

	floatPeak, brainPeak, integerPeak peakFunc

	place              placeFunc
	decode             decodeFunc
	encode             encodeFunc
	recode             recodeFunc           // nil if it takes the two
	outers             []shape[[]outerFunc] // entry h-1 has height h
	columnSums         columnSumsFunc
	finish             finishFunc
	scaleAdd, scaleMax rowsFunc
	groupAdd           map[int]rowsFunc // by the size of a group
	activations        map[activation.Kind]activateFunc

	evaluate, interpolate transformFunc
}

// Named returns the available kernels of an instruction set, or else the fastest.
func Named(isa string) *Kernels {
	sets := available()
	return sets[max(slices.IndexFunc(sets, func(k *Kernels) bool { return k.ISA == isa }), 0)]
}

// Available returns every set that this processor runs, fastest first. A set is left out if it
// disagrees with the portable one, since not every set has met every processor.
func Available() []*Kernels { return slices.Clone(available()) }

var available = sync.OnceValue(func() []*Kernels {
	return append(slices.DeleteFunc(native(), func(k *Kernels) bool { return !k.agreesWithGo() }), portable())
})

func portable() *Kernels {
	return &Kernels{
		ISA: "portable", F16: portableF16, BF16: portableBF16, Vector: portableVector,
		floats:     []shape[mulAddFunc[float32, float32]]{{lanes, mulAddGo}},
		integers:   []shape[mulAddFunc[uint8, int32]]{{lanes, mulAddCodesGo}},
		brainPairs: []shape[mulAddFunc[uint16, float32]]{{lanes, mulAddBrainPairsGo}},
		outers:     []shape[[]outerFunc]{{lanes, stacked(outerGo)}},
		groupAdd:   map[int]rowsFunc{2: groupAddGo(2), 4: groupAddGo(4)},
		floatPeak:  peakGo[float32], brainPeak: peakGo[float32], integerPeak: peakGo[int32],
		place: placeGo, decode: decodeGo, encode: encodeGo, finish: finishGo, scaleAdd: scaleAddGo, scaleMax: scaleMaxGo, columnSums: columnSumsGo,
		evaluate: evaluateGo, interpolate: interpolateGo,
	}
}

// Matrix is row-major: row i starts at Data[i·Stride].
type Matrix[T any] struct {
	Data   []T
	Stride int
}

// Rows is the usual matrix.
type Rows = Matrix[float32]

// Row returns the first n values of row i.
func (m Matrix[T]) Row(i, n int) []T { return m.Data[i*m.Stride:][:n] }

// clip cuts Data to the given size. It panics if Data is too short, which the
// assembly would not notice.
func (m Matrix[T]) clip(rows, cols int) []T {
	return m.Data[:len(m.Data):len(m.Data)][:(rows-1)*m.Stride+cols]
}
