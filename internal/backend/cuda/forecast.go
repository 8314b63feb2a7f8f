package cuda

import (
	"math"
	"math/bits"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/cuda/kernels"
	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/ints"
)

var (
	growSet = kernel{"forecast", "grow_set"}
	takeSet = kernel{"forecast", "take_set"}
)

// foreseen is cells that are about to be asked for. Those that they come from hold them until then.
type foreseen struct {
	rule  backend.CellRule
	with  *cells // the other side of a union
	cells *cells
}

// take hands over what a rule makes of c, or returns nil if that was not foreseen.
func (c *cells) take(rule backend.CellRule, with *cells) *cells {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.foreseen, func(f foreseen) bool { return f.rule == rule && f.with == with })
	if i < 0 {
		return nil
	}
	taken := c.foreseen[i].cells
	c.foreseen = slices.Delete(c.foreseen, i, i+1)
	return taken
}

// freeIfFailed is for the result of take.
func (c *cells) freeIfFailed(err *error) {
	if c != nil && *err != nil {
		c.Free()
	}
}

// forecast is the derivations that the card can follow at once, and what the host knows of their cells beforehand.
type forecast struct {
	in          *cells
	derivations []backend.Derivation
	boxes       []backend.Box // around each set
	hull        backend.Box   // around all that are derived
	firstBatch  int
	batches     int
	capacity    int // for the cells of all derived sets
}

// newForecast keeps the derivations up to the first that is too large.
func newForecast(in *cells, derivations []backend.Derivation) forecast {
	const (
		mostPositions = 512
		// A detector's sets have a few times the voxels of a scan in all. What does not fit is made when it is asked for.
		likelyGrowth, leastCapacity = 16, 4096
	)
	lo, hi := in.around.bounds()
	f := forecast{in: in, boxes: []backend.Box{in.around.box()}, firstBatch: int(lo[0]), batches: int(hi[0]) - int(lo[0]) + 1}
	likely, mostRows := likelyGrowth*in.coords.Rows+leastCapacity, []int{in.coords.Rows}
	for i, d := range derivations {
		_, choices := choicesOf(d.Geometry, d.Transposed)
		each, rows := choices[0]*choices[1]*choices[2], 0
		if d.Volume() > mostPositions || likely*each > math.MaxInt32 || (i+1)*f.batches > math.MaxInt32 {
			break
		}
		var box backend.Box
		for _, source := range d.From {
			box, rows = box.Hull(d.Reaches(f.boxes[source])), rows+mostRows[source]*each
		}
		for axis, flat := range d.Flat {
			if flat {
				box = box.Along(axis, 0, 1)
			}
		}
		next := f
		next.derivations, next.hull = derivations[:i+1], f.hull.Hull(box)
		next.boxes = append(next.boxes, box)
		next.capacity = min(f.capacity+rows, likely)
		if next.keyBits() > 62 {
			break
		}
		f, mostRows = next, append(mostRows, min(rows, likely))
	}
	return f
}

// keyBits is what a cell of the list takes when it is packed.
func (f *forecast) keyBits() int {
	e := extentAround(f.hull, 0, len(f.derivations)*f.batches)
	return e.keyBits()
}

// firstBatchOf returns the number that the input's first batch has in a set of the list.
func (f *forecast) firstBatchOf(set int) int {
	if set == 0 {
		return f.firstBatch
	}
	return (set - 1) * f.batches
}

// Foresee implements backend.Foreseer. Each set is one launch on a count that only the card knows. One wait then
// brings back all counts, and one sort orders all cells.
func (b *Backend) Foresee(from backend.Cells, derivations []backend.Derivation) (err error) {
	in := from.(*cells)
	f := newForecast(in, derivations)
	if len(f.derivations) < 2 || in.coords.Rows == 0 {
		return nil
	}
	t := b.begin()
	defer t.End(&err)
	l := t.newList(f.capacity)
	counts := t.grow(&f, l)
	if !t.Failed() {
		t.handOut(&f, l, counts)
	}
	return nil
}

// grow fills the list, and returns the count of each derived set that fitted.
func (t *task) grow(f *forecast, l list) (fitted []int) {
	const mostBlocks = 1024
	// Each thread may add a cell to the table after the list is full, so they are few enough to leave it room.
	grid := [2]int{min(max(f.capacity/4/kernels.Threads, 1), mostBlocks), 1}
	slots, counts := 2<<bits.Len(uint(f.capacity-1)), make([]int64, len(f.boxes))
	words := t.zeros(backend.Int64, slots+len(counts), 1)
	onCard := words.Slice(slots, len(counts))
	shared := []any{
		l.keys, l.rows, f.capacity, onCard, words, slots - 1, t.Device().Scramble,
		axes(f.hull.Lo), axes(f.hull.Hi), f.in.coords, f.in.coords.Rows,
	}
	for i, d := range f.derivations {
		var flat [3]int
		for axis := range flat {
			flat[axis] = ints.One(d.Flat[axis])
		}
		for _, source := range d.From {
			if box := d.Reaches(f.boxes[source]); !box.Empty() {
				move := f.firstBatchOf(i+1) - f.firstBatchOf(source)
				t.launch(growSet, grid, kernels.Threads, shared, i+1, source, move, flat, reach(d.Geometry, d.Transposed, box))
			}
		}
	}
	t.Do(func() error { return t.b.Download(hostmem.As[byte](counts), onCard) })
	room := uint64(f.capacity)
	for _, n := range counts[1:] {
		if uint64(n) > room {
			break
		}
		fitted, room = append(fitted, int(n)), room-uint64(n)
	}
	return fitted
}

// handOut sorts the list, and gives each set to the one that it comes from.
func (t *task) handOut(f *forecast, l list, counts []int) {
	l.n = 0
	for _, n := range counts {
		l.n += n
	}
	t.sort(l, f.keyBits())
	sets, first := []*cells{f.in}, 0
	for i, n := range counts {
		c := t.newCells(n)
		c.inOrder, c.around = true, extentAround(f.boxes[i+1], f.firstBatch, f.batches)
		t.each(takeSet, n, c.coords, l.keys.Slice(first, n), f.firstBatch-f.firstBatchOf(i+1))
		sets, first = append(sets, c), first+n
	}
	f.in.mu.Lock()
	defer f.in.mu.Unlock()
	for i := 0; i < len(counts) && !t.Failed(); i++ {
		d := f.derivations[i]
		made, source := foreseen{rule: d.CellRule, cells: sets[i+1]}, sets[d.From[0]]
		if len(d.From) > 1 {
			made.with = sets[d.From[1]]
		}
		source.foreseen = append(source.foreseen, made)
	}
}
