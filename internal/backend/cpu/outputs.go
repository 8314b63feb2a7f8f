package cpu

import (
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/ints"
	"github.com/golattice/go-lattice/internal/parallel"
)

// Outputs implements backend.Indexer. A kernel is a product of its axes, so the
// cells can be spread along one axis at a time. Dropping repeats in between
// bounds the memory by the kernel's side rather than its volume.
func (b *Backend) Outputs(in backend.Cells, r backend.Reach) (backend.Cells, error) {
	current := in.(*cells)
	if w, ok := b.newWindows(current, r); ok {
		defer w.free(b)
		if err := r.Admit(len(current.list)); err != nil {
			return nil, err
		}
		return b.coarsen(current, w), nil
	}
	for axis := 0; axis < 3; {
		steps, most := []step{}, 1
		for ; axis < 3 && most == 1; axis++ { // an axis that cannot add cells joins the next
			var s step
			s, most = stepOf(r, axis)
			steps = append(steps, s)
		}
		if err := r.Admit(len(current.list) * most); err != nil {
			return nil, err
		}
		reached := b.spread(current.list, steps, most)
		if current != in {
			current.Free()
		}
		current = b.distinct(reached, 1)
		put(b, reached)
	}
	return current, nil
}

// spread returns pooled memory. Only the last step may lead from one cell to several.
func (b *Backend) spread(src []backend.Cell, steps []step, most int) []backend.Cell {
	dst, counts := get[backend.Cell](b, len(src)*most), make([]int, parallel.Chunks(len(src), chunk))
	parallel.Ranges(b.threads, len(src), chunk, func(lo, hi int) {
		own, list := dst[lo*most:hi*most], src[lo:hi]
		for i := range steps {
			if i < len(steps)-1 || most == 1 {
				list = steps[i].move(own[len(own)-(hi-lo):], list)
			} else {
				list = steps[i].spread(own, list)
			}
		}
		counts[lo/chunk] = len(list)
	})
	n := 0
	for i, count := range counts {
		if first := i * chunk * most; first != n {
			copy(dst[n:], dst[first:][:count])
		}
		n += count
	}
	return dst[:n]
}

// step is a reach on one axis. An input that is times·v = divisor·q + r leads to
// q + tap.shift, for each tap with that remainder, if that is from lo to hi.
type step struct {
	times, divisor, lo, hi int64
	column                 int
	dense                  bool // forwards and undilated
	taps                   []tap
}

type tap struct{ shift, remainder int64 }

// stepOf also returns the most outputs that one input can have.
func stepOf(r backend.Reach, axis int) (s step, most int) {
	s = step{column: axis + 1, times: 1, divisor: int64(r.Stride[axis]), lo: int64(r.Lo[axis]), hi: int64(r.Hi[axis])}
	if r.Transposed {
		s.times, s.divisor = s.divisor, 1
	}
	s.dense = !r.Transposed && r.Dilation[axis] == 1
	sharing := map[int64]int{}
	for k := range int64(r.Size[axis]) {
		offset := k*int64(r.Dilation[axis]) - int64(r.Padding[axis])
		t := tap{shift: offset}
		if !r.Transposed {
			quotient := ints.FloorDiv(offset, s.divisor)
			t = tap{-quotient, offset - quotient*s.divisor}
		}
		s.taps = append(s.taps, t)
		sharing[t.remainder]++
		most = max(most, sharing[t.remainder])
	}
	return s, most
}

// spread lists the outputs of src in dst. src may be the end of dst, if that has room for the most.
func (s *step) spread(dst, src []backend.Cell) []backend.Cell {
	n, column := 0, s.column&3
	for _, cell := range src {
		v := int64(cell[column]) * s.times
		quotient := ints.FloorDiv(v, s.divisor)
		remainder := v - quotient*s.divisor
		for _, t := range s.taps {
			if o := quotient + t.shift; t.remainder == remainder && o >= s.lo && o <= s.hi {
				dst[n] = cell
				dst[n][column] = int32(o)
				n++
			}
		}
	}
	return dst[:n]
}

// move is spread for a step with at most one output for each input. It has no branch to mispredict.
func (s *step) move(dst, src []backend.Cell) []backend.Cell {
	if !s.dense {
		return s.spread(dst, src)
	}
	n, column, first := 0, s.column&3, s.taps[0].remainder-s.taps[0].shift*s.divisor
	divisor, size, lo, hi := s.divisor, int64(len(s.taps)), s.lo, s.hi
	for i := range src {
		v := int64(src[i][column]) - first
		o := ints.FloorDiv(v, divisor)
		dst[n] = src[i]
		dst[n][column] = int32(o)
		n += ints.One(v-o*divisor < size) & ints.One(o >= lo) & ints.One(o <= hi)
	}
	return dst[:n]
}
