package cpu

import (
	"math/bits"
	"sync/atomic"
	"weak"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/ints"
	"github.com/golattice/go-lattice/internal/parallel"
	"github.com/golattice/go-lattice/internal/simd"
)

// windows describes a strided kernel whose windows do not overlap, so that an input has at most one
// output and position. One sort of the inputs then gives both the coarser cells and their map.
//
// What is sorted is a word for each input. From the top, it has its output's key, its position, and
// its rank in its job. A word is a sum with one term for each coordinate, which a table holds.
type windows struct {
	g       backend.Geometry
	cuts    []int // the jobs: no two have an output in common, and their outputs are in order
	bounds  box   // of the outputs
	packing packing

	terms            [3][]uint64 // for each coordinate, from the inputs' least
	rankBits, keyLow int
}

const (
	wordBits = 62
	// noOutput is the term of a coordinate in no window. Three of them still fit a word.
	noOutput = 1 << wordBits
	// mostPositions keeps a tile's counts small.
	mostPositions = 512
)

// newWindows reports false if windows overlap, or if the cells are too far apart for words and tables.
func (b *Backend) newWindows(in *cells, r backend.Reach) (*windows, bool) {
	if r.Transposed || !disjoint(r.Geometry) || r.Volume() > mostPositions || len(in.list) == 0 {
		return nil, false
	}
	w := &windows{g: r.Geometry, bounds: in.bounds}
	for axis, stride := range r.Stride {
		lo, hi, padding := in.bounds.lo[axis+1], in.bounds.hi[axis+1], int64(r.Padding[axis])
		w.bounds.lo[axis+1] = max(ints.FloorDiv(lo+padding, int64(stride)), int64(r.Lo[axis]))
		w.bounds.hi[axis+1] = min(ints.FloorDiv(hi+padding, int64(stride)), int64(r.Hi[axis]))
		if hi-lo > int64(len(in.list)/2+1024) || w.bounds.lo[axis+1] > w.bounds.hi[axis+1] {
			return nil, false
		}
	}
	w.cuts = in.slabs(chunk/4, int64(r.Padding[0]), int64(r.Stride[0]))
	for job, end := range w.cuts[1:] {
		w.rankBits = max(w.rankBits, bits.Len(uint(end-w.cuts[job])))
	}
	w.keyLow = w.rankBits + bits.Len(uint(r.Volume()-1))
	if w.packing = w.bounds.packing(); w.packing.bits+w.keyLow > wordBits {
		return nil, false
	}
	positionWeight := uint64(1) << w.rankBits
	for axis := 2; axis >= 0; axis-- {
		lo, hi := in.bounds.lo[axis+1], in.bounds.hi[axis+1]
		w.terms[axis] = get[uint64](b, int(hi-lo+1))
		w.setTerms(axis, lo, positionWeight)
		positionWeight *= uint64(r.Size[axis])
	}
	return w, true
}

func (w *windows) setTerms(axis int, least int64, positionWeight uint64) {
	terms := w.terms[axis]
	fill(terms, noOutput)
	lo, hi := w.bounds.lo[axis+1], w.bounds.hi[axis+1]
	for k := range w.g.Size[axis] {
		offset := int64(k)*int64(w.g.Dilation[axis]) - int64(w.g.Padding[axis]) - least
		for o := lo; o <= hi; o++ {
			if i := o*int64(w.g.Stride[axis]) + offset; i >= 0 && i < int64(len(terms)) {
				terms[i] = uint64(o-lo)*w.packing.weight[axis+1]<<w.keyLow + uint64(k)*positionWeight
			}
		}
	}
}

func (w *windows) free(b *Backend) {
	for _, terms := range w.terms {
		put(b, terms)
	}
}

// coarsen returns the outputs. On the merge route they come with their map.
func (b *Backend) coarsen(in *cells, w *windows) *cells {
	words, spare := get[uint64](b, len(in.list)), get[uint64](b, len(in.list))
	defer put(b, words)
	defer put(b, spare)
	jobs := make([]struct {
		sorted        []uint64
		output, child int // the job's first
	}, len(w.cuts))
	last := len(jobs) - 1
	parallel.For(b.threads, last, func(_, job int) {
		lo, hi := w.cuts[job], w.cuts[job+1]
		n := w.words(words[lo:hi], in, lo)
		jobs[job].sorted = radixSort(words[lo:lo+n], spare[lo:lo+n], w.keyLow)
		jobs[job+1].output = countKeys(jobs[job].sorted, w.keyLow)
	})
	for job := range last {
		jobs[job+1].output += jobs[job].output
		jobs[job+1].child = jobs[job].child + len(jobs[job].sorted)
	}

	out := b.newCells(jobs[last].output, w.bounds)
	tiles := parallel.Chunks(len(out.list), tileRows)
	f := families{get[child](b, jobs[last].child), get[int32](b, tiles+1)}
	defer put(b, f.children)
	defer put(b, f.starts)
	f.starts[tiles] = int32(len(f.children))
	parallel.For(b.threads, last, func(_, job int) {
		j := jobs[job]
		keys := w.listChildren(f, j.sorted, in.order, w.cuts[job], j.output, j.child)
		w.unpack(out.list[j.output:], keys)
	})
	if b.route != backend.RouteHash {
		m := b.newPairMap(len(in.list), len(out.list), w.g.Volume())
		m.disjoint, m.ascending = true, in.order == nil
		parallel.For(b.threads, tiles, func(_, tile int) {
			m.setTile(tile, f.children[f.starts[tile]:f.starts[tile+1]])
		})
		out.origin.g = w.g
		out.origin.cells = weak.Make(in)
		out.origin.pairs.Store(m)
	}
	return out
}

// words lists the words of the inputs that have an output, among len(dst) from a rank on.
func (w *windows) words(dst []uint64, in *cells, rank int) (n int) {
	xs, ys, zs := w.terms[0], w.terms[1], w.terms[2]
	least, batchWeight := &in.bounds.lo, w.packing.weight[0]<<w.keyLow
	for i := range dst {
		cell := in.sorted(rank + i)
		word := uint64(int64(cell[0])-least[0])*batchWeight + uint64(i)
		word += xs[int64(cell[1])-least[1]] + ys[int64(cell[2])-least[2]] + zs[int64(cell[3])-least[3]]
		dst[n] = word
		n += ints.One(word < noOutput)
	}
	return n
}

// countKeys counts the distinct values of the bits from low upwards.
func countKeys(sorted []uint64, low int) (n int) {
	previous, below := ^uint64(0), uint64(1)<<low-1
	for _, word := range sorted {
		n += ints.One(word^previous > below)
		previous = word
	}
	return n
}

// A child is an input, with its position and its output's row in the tile.
type child struct {
	row           int32
	position, out uint16
}

// families has the children in the order of their outputs, and where each tile's start.
type families struct {
	children []child
	starts   []int32
}

// listChildren writes one job's children, given its first rank, output and child.
// It returns a word for each of the job's outputs, in the memory of sorted.
func (w *windows) listChildren(f families, sorted []uint64, order []int32, rank, output, first int) []uint64 {
	below, rankMask := uint64(1)<<w.keyLow-1, uint64(1)<<w.rankBits-1
	children, rankBits := f.children[first:][:len(sorted)], w.rankBits&63
	previous, o := ^uint64(0), output-1
	for i, word := range sorted {
		fresh := ints.One(word^previous > below)
		o += fresh
		if o&inTile < fresh { // the first child of a tile's first output
			f.starts[o/tileRows] = int32(first + i)
		}
		row := rowAt(order, rank+int(word&rankMask))
		children[i] = child{row, uint16(word & below >> rankBits), uint16(o & inTile)}
		sorted[o-output], previous = word, word
	}
	return sorted[:o+1-output]
}

// unpack sets dst to the outputs of words.
func (w *windows) unpack(dst []backend.Cell, words []uint64) {
	var shift [3]int
	for i := range shift {
		shift[i] = bits.TrailingZeros64(w.packing.weight[i])
	}
	weight, least := &w.packing.weight, &w.bounds.lo
	for i, word := range words {
		key, cell := word>>(w.keyLow&63), &dst[i]
		cell[0] = int32(key>>(shift[0]&63)) + int32(least[0])
		cell[1] = int32(key&(weight[0]-1)>>(shift[1]&63)) + int32(least[1])
		cell[2] = int32(key&(weight[1]-1)>>(shift[2]&63)) + int32(least[2])
		cell[3] = int32(key&(weight[2]-1)) + int32(least[3])
	}
}

// setTile is a counting sort of a tile's children by position.
func (m *pairMap) setTile(tile int, children []child) {
	var next [mostPositions]int32
	for _, c := range children {
		next[c.position%mostPositions]++
	}
	starts := m.startsOf(tile)
	starts[0] = 0
	for position, count := range next[:m.volume] {
		next[position], starts[position+1] = starts[position], starts[position]+count
	}
	pairs := get[simd.Pair](m.b, len(children))
	for _, c := range children {
		at := next[c.position%mostPositions]
		pairs[at], next[c.position%mostPositions] = simd.Pair{In: c.row, Out: int32(c.out)}, at+1
	}
	m.tiles[tile] = pairs
}

// origin keeps the map that coarser cells came with, until it is asked for.
type origin struct {
	cells weak.Pointer[cells] // only compared, so it must not keep them alive
	g     backend.Geometry
	pairs atomic.Pointer[pairMap]
}

// take hands over the map, once, if it is the one from those cells through g.
func (o *origin) take(from *cells, g backend.Geometry) *pairMap {
	if o.g != g || o.cells.Value() != from {
		return nil
	}
	return o.pairs.Swap(nil)
}

func (o *origin) free() {
	if m := o.pairs.Swap(nil); m != nil {
		m.Free()
	}
}
