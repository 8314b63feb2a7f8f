package cpu

import (
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/parallel"
)

const (
	// movedInJob is about the number of elements that one job moves.
	movedInJob = 1 << 15
	// patchSide is the side of a square whose source and result both stay in the first-level cache,
	// even when their rows are a power of two apart.
	patchSide = 32
)

// Rearrange implements backend.Calculator.
func (b *Backend) Rearrange(dst, src backend.Matrix, sizes, strides []int) error {
	if err := backend.CheckAxes(dst, src, sizes, strides); err != nil || dst.Bytes() == 0 {
		return err
	}
	p := planPatches(backend.MergeAxes(sizes, strides))
	switch dst.DType.Size() {
	case 1:
		movePatches[uint8](b.threads, dst, src, p)
	case 2:
		movePatches[uint16](b.threads, dst, src, p)
	case 4:
		movePatches[uint32](b.threads, dst, src, p)
	default:
		movePatches[uint64](b.threads, dst, src, p)
	}
	return nil
}

// walk is an axis, with the length of a step along it in the source and in the result.
type walk struct{ size, src, dst int }

// inSteps returns the walk that takes n steps of w at a time.
func (w walk) inSteps(n int) walk {
	return walk{size: parallel.Chunks(w.size, n), src: n * w.src, dst: n * w.dst}
}

// patchPlan cuts a rearrangement into patches: rectangles on two of its axes.
type patchPlan struct {
	rows, cols    walk // cols is the result's last axis
	height, width int  // of a whole patch
	// grid leads from patch to patch. Its last two walks are along rows and cols.
	grid []walk
}

func planPatches(axes []backend.Axis) patchPlan {
	for len(axes) < 2 {
		axes = slices.Insert(axes, 0, backend.Axis{Size: 1})
	}
	walks := make([]walk, len(axes))
	step := 1
	for k, axis := range slices.Backward(axes) {
		walks[k] = walk{size: axis.Size, src: axis.Stride, dst: step}
		step *= axis.Size
	}

	last := len(walks) - 1
	p := patchPlan{cols: walks[last]}
	rowAxis := densestAxis(walks)
	area := patchSide * patchSide
	if rowAxis == last {
		// Source and result both run along cols, so a patch's rows should be as long as they can.
		rowAxis = last - 1
		area = movedInJob
		p.width = min(p.cols.size, area)
	} else {
		// This is a transposition. A patch is square, unless one of its axes is too short for that.
		p.width = min(p.cols.size, area/min(walks[rowAxis].size, patchSide))
	}
	p.rows = walks[rowAxis]
	p.height = min(p.rows.size, area/p.width)

	others := slices.Delete(walks[:last], rowAxis, rowAxis+1)
	p.grid = slices.Concat(others, []walk{p.rows.inSteps(p.height), p.cols.inSteps(p.width)})
	return p
}

// densestAxis returns the axis whose steps in the source are shortest. Repeating an element reads
// nothing new, so a step of 0 counts only on the last axis.
func densestAxis(walks []walk) int {
	densest := len(walks) - 1
	for k, w := range walks {
		if w.src > 0 && w.src < walks[densest].src {
			densest = k
		}
	}
	return densest
}

func (p patchPlan) patches() int {
	n := 1
	for _, w := range p.grid {
		n *= w.size
	}
	return n
}

func (p patchPlan) patchesInJob() int { return movedInJob / (p.height * p.width) }

// gridCursor is a place in a grid. It moves on without dividing, which matters when patches are tiny.
type gridCursor struct {
	grid     []walk
	index    [backend.MaxRank]int
	src, dst int
}

func cursorAt(grid []walk, place int) gridCursor {
	c := gridCursor{grid: grid}
	for k, w := range slices.Backward(grid) {
		c.index[k] = place % w.size
		c.src += c.index[k] * w.src
		c.dst += c.index[k] * w.dst
		place /= w.size
	}
	return c
}

func (c *gridCursor) advance() {
	for k, w := range slices.Backward(c.grid) {
		if c.index[k]+1 < w.size {
			c.index[k]++
			c.src += w.src
			c.dst += w.dst
			return
		}
		c.src -= c.index[k] * w.src
		c.dst -= c.index[k] * w.dst
		c.index[k] = 0
	}
}

func movePatches[T any](threads int, dst, src backend.Matrix, p patchPlan) {
	to := backend.Host[T](dst)
	from := backend.Host[T](src)
	last := len(p.grid) - 1
	parallel.Ranges(threads, p.patches(), p.patchesInJob(), func(lo, hi int) {
		at := cursorAt(p.grid, lo)
		rows, cols := p.rows, p.cols
		for range hi - lo {
			rows.size = min(p.height, p.rows.size-at.index[last-1]*p.height)
			cols.size = min(p.width, p.cols.size-at.index[last]*p.width)
			movePatch(to[at.dst:], from[at.src:], rows, cols)
			at.advance()
		}
	})
}

func movePatch[T any](dst, src []T, rows, cols walk) {
	r := 0
	if rows.src == 1 && cols.src > 1 {
		for ; r+4 <= rows.size; r += 4 {
			transposeFourRows(dst[r*rows.dst:], src[r:], rows.dst, cols)
		}
	}
	for ; r < rows.size; r++ {
		moveRow(dst[r*rows.dst:][:cols.size], src[r*rows.src:], cols.src)
	}
}

// transposeFourRows takes four neighbours from each cache line of the source that it visits.
func transposeFourRows[T any](dst, src []T, dstStride int, cols walk) {
	first := dst[:cols.size]
	second := dst[dstStride:][:len(first)]
	third := dst[2*dstStride:][:len(first)]
	fourth := dst[3*dstStride:][:len(first)]
	for c := range first {
		at := c * cols.src
		four := src[at : at+4 : at+4]
		first[c] = four[0]
		second[c] = four[1]
		third[c] = four[2]
		fourth[c] = four[3]
	}
}

func moveRow[T any](dst, src []T, stride int) {
	switch stride {
	case 0:
		fill(dst, src[0])
	case 1:
		copy(dst, src)
	default:
		for c := range dst {
			dst[c] = src[c*stride]
		}
	}
}
