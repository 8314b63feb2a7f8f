package headerless

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/pointfile"
)

// sampleBytes holds about a thousand points.
const sampleBytes = 1 << 14

// sample is consecutive values from near the start of a file.
type sample struct {
	typ    pointfile.Type
	first  int // the place of values[0] among the file's
	values []float64
}

// takeSample passes over the zeros and NaNs that an image's empty rows leave at the start.
func takeSample(head []byte) sample {
	start := 0
	for start+sampleBytes < len(head) && isEmpty(head[start:][:8]) {
		start += 8
	}
	data := bytes.Clone(head[start:min(start+sampleBytes, len(head))]) // aligned
	singles := hostmem.As[float32](data[:len(data)/4*4])
	doubles := hostmem.As[float64](data[:len(data)/8*8])
	if areDoubles(doubles) {
		return sample{pointfile.Float64, start / 8, doubles}
	}
	s := sample{pointfile.Float32, start / 4, make([]float64, len(singles))}
	for i, v := range singles {
		s.values[i] = float64(v)
	}
	return s
}

func isEmpty(pair []byte) bool {
	empty := func(word []byte) bool {
		v := float64(math.Float32frombits(binary.LittleEndian.Uint32(word)))
		return v == 0 || math.IsNaN(v)
	}
	return empty(pair) && empty(pair[4:])
}

// No coordinate is above huge, and few are below tiny.
const huge, tiny = 1e12, 1e-12

func isHuge(v float64) bool { return math.Abs(v) > huge && !math.IsInf(v, 0) }
func isTiny(v float64) bool { return math.Abs(v) < tiny && v != 0 }

// areDoubles reports whether values are float64, and not pairs of float32. The low half of a
// float64 is the end of its digits. As a float32, that is huge as often as it is tiny, or else is
// always zero because the numbers are short.
func areDoubles(values []float64) bool {
	var filled, absurd, unusual, lows, hugeLows, tinyLows int
	for _, v := range values {
		size := math.Abs(v)
		if size == 0 || math.IsNaN(size) || math.IsInf(size, 0) {
			continue
		}
		filled++
		if size < 1e-30 || size > 1e20 { // which leaves room for nanoseconds
			absurd++
		}
		if size < 1e-4 || size > 1e8 {
			unusual++
		}
		low := uint32(math.Float64bits(v))
		if low != 0 {
			lows++
		}
		if single := float64(math.Float32frombits(low)); isHuge(single) {
			hugeLows++
		} else if isTiny(single) {
			tinyLows++
		}
	}
	if lows == 0 {
		const enough = 24
		return filled >= enough && unusual == 0
	}
	// One column may mark missing data with an extreme.
	return 3*absurd < filled && 20*min(hugeLows, tinyLows) >= lows
}

// isNoise reports whether many coordinates are absurd, as when the bytes are not floats at all.
func (s sample) isNoise(columns int) bool {
	var absurd []float64
	for i, v := range s.values {
		const leastNormal = 0x1p-126 // small integers are below it
		if (s.first+i)%columns < 3 && (isHuge(v) || v != 0 && math.Abs(v) < leastNormal) {
			absurd = append(absurd, v)
		}
	}
	slices.Sort(absurd)
	const mostMarkers = 4 // for missing data
	return 10*len(absurd) > len(s.values) && len(slices.Compact(absurd)) > mostMarkers
}
