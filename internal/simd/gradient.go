package simd

// outerFunc adds to blocks of acc, one below the other, whose height and width are its own. There is
// at least one block, and from 1 to outerPairs pairs. Apart from the order of each sum, it equals
//
//	for k := range blocks * height {
//		for c := range width {
//			for _, p := range pairs {
//				acc[k*accStride+c] += x[p.In*xStride+k] * dy[p.Out*dyStride+c]
//			}
//		}
//	}
//
// With each block it may prefetch the next lines cache lines of ahead.
type outerFunc func(acc []float32, accStride int, x []float32, xStride int, dy []float32, dyStride int,
	pairs []Pair, blocks int, ahead []float32, lines int)

// blockFunc is an outerFunc for one block, which prefetches nothing.
type blockFunc = func(acc []float32, accStride int, x []float32, xStride int, dy []float32, dyStride int, pairs []Pair)

// stacked makes outerFuncs of routines whose heights count from 1.
func stacked(routines ...blockFunc) (outers []outerFunc) {
	for i, routine := range routines {
		height := i + 1
		outers = append(outers, func(acc []float32, accStride int, x []float32, xStride int, dy []float32, dyStride int,
			pairs []Pair, blocks int, _ []float32, _ int,
		) {
			for row := 0; row < blocks*height; row += height {
				routine(acc[row*accStride:], accStride, x[row:], xStride, dy, dyStride, pairs)
			}
		})
	}
	return outers
}

// outerGo is the portable blockFunc, of height 1.
func outerGo(acc []float32, _ int, x []float32, xStride int, dy []float32, dyStride int, pairs []Pair) {
	for _, p := range pairs {
		portableVector.AddScaled(acc, dy[int(p.Out)*dyStride:][:lanes], x[int(p.In)*xStride])
	}
}

// Outer adds outer products of one size.
type Outer struct{ stacks []stack }

// stack is the blocks that one call of a routine adds to.
type stack struct {
	routine               outerFunc
	row, col              int // of its corner
	height, width, blocks int
}

// Outer returns the product of depth values with cols values.
func (k *Kernels) Outer(depth, cols int) (o Outer) {
	col := 0
	for _, r := range cut(k.outers, cols) {
		for range r.panels {
			// Blocks of nearly one height, since a low one waits on its own sums.
			blocks := (depth + len(r.routine) - 1) / len(r.routine)
			height, taller := depth/blocks, depth%blocks
			o.stacks = append(o.stacks, stack{r.routine[height-1], 0, col, height, r.width, blocks - taller})
			if taller > 0 {
				o.stacks = append(o.stacks, stack{r.routine[height], (blocks - taller) * height, col, height + 1, r.width, taller})
			}
			col += r.width
		}
	}
	return o
}

// outerPairs is how many pairs are gone over again for each block. A block reads three or four cache
// lines for each, which then stay in the first-level cache. The assembly has room for no more.
const outerPairs = 64

// Add adds to acc, which has depth rows, the outer product of x[p.In] and dy[p.Out] for each pair.
// The rows of acc and dy are Padded(cols) wide. The pairs' rows are not bounds-checked.
func (o Outer) Add(acc, x, dy Rows, pairs []Pair, ahead *Ahead) {
	for parts := (len(pairs) + outerPairs - 1) / outerPairs; parts > 0; parts-- {
		some := pairs[:len(pairs)/parts]
		pairs = pairs[len(some):]
		for i := range o.stacks {
			s := &o.stacks[i]
			sums := Rows{acc.Data[s.row*acc.Stride+s.col:], acc.Stride}.clip(s.blocks*s.height, s.width)
			next, lines := ahead.take(len(some)*s.height*s.width, s.blocks)
			s.routine(sums, acc.Stride, x.Data[s.row:], x.Stride, dy.Data[s.col:], dy.Stride, some, s.blocks, next, lines)
		}
	}
}

// Ahead is memory that later products will read. It is prefetched a little with each block, so that
// it arrives while there is arithmetic to hide it. The zero value is none.
type Ahead struct {
	first, second []float32
	pace          float32 // cache lines for each multiply
}

// lineFloats is the number of values in a cache line.
const lineFloats = 16

// NewAhead spreads two pieces of memory over a number of multiplies.
func NewAhead(first, second []float32, multiplies int) Ahead {
	return Ahead{first, second, float32(len(first)+len(second)) / lineFloats / float32(max(multiplies, 1))}
}

// take returns the share of some blocks, and how many lines of it fall to each.
func (a *Ahead) take(multiplies, blocks int) (next []float32, lines int) {
	if len(a.first) == 0 {
		a.first, a.second = a.second, nil
	}
	if len(a.first) == 0 {
		return nil, 0
	}
	next, lines = a.first, int(a.pace*float32(multiplies))+1
	a.first = next[min(blocks*lines*lineFloats, len(next)):]
	return next, lines
}

// columnSumsFunc equals columnSumsGo, but may write up to Padded(cols).
type columnSumsFunc func(sums, products []float64, a []float32, aStride int, b []float32, bStride, rows, cols int)

// ColumnSums sets sums and products, which are Padded(cols) long, to the sums of each column of
// a and of a·b. There is at least one row.
func (k *Kernels) ColumnSums(sums, products []float64, a, b Rows, rows, cols int) {
	k.columnSums(sums[:Padded(cols)], products[:Padded(cols)], a.clip(rows, cols), a.Stride, b.clip(rows, cols), b.Stride, rows, cols)
}

func columnSumsGo(sums, products []float64, a []float32, aStride int, b []float32, bStride, rows, cols int) {
	clear(sums)
	clear(products)
	for row := range rows {
		other := b[row*bStride:][:cols]
		for c, v := range a[row*aStride:][:cols] {
			sums[c], products[c] = sums[c]+float64(v), products[c]+float64(v)*float64(other[c])
		}
	}
}
