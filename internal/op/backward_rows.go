package op

import (
	"slices"

	"github.com/golattice/go-lattice/internal/activation"
	"github.com/golattice/go-lattice/internal/backend"
)

// These operators move rows, merge them or pair them up.

// Backward implements Differentiable.
func (Cast) Backward(p *Pullback) { p.give(0, func() *Value { return p.dy }) }

// Backward implements Differentiable.
func (Attach) Backward(p *Pullback) { p.give(1, func() *Value { return p.dy }) }

// back returns rows of the result as those of operand i.
func (p *Pullback) back(i int, v *Value) *Value {
	return p.moved(v, p.out.typ.Support, p.in[i].typ.Support, 0)
}

// Backward implements Differentiable.
func (Reindex) Backward(p *Pullback) { p.give(0, func() *Value { return p.back(0, p.dy) }) }

// Backward implements Differentiable.
func (Crop) Backward(p *Pullback) { Reindex{}.Backward(p) }

// operandRows returns a function that takes rows of a join's result back to an operand.
func (p *Pullback) operandRows() func(i int, v *Value) *Value {
	if p.out.typ.Support == p.in[0].typ.Support { // then the right one has the same cells
		return func(_ int, v *Value) *Value { return v }
	}
	return p.back
}

// Backward implements Differentiable. Where the sides of a minimum or maximum are equal, the
// right one gets the gradient.
func (b Binary) Backward(p *Pullback) {
	side := func(i int) *Value {
		if p.out.typ.Support == p.in[0].typ.Support {
			return p.in[i]
		}
		return p.moved(p.in[i], p.in[i].typ.Support, p.out.typ.Support, b.Fills[i])
	}
	left, right := func() *Value { return p.copy(p.dy) }, func() *Value { return p.dy }
	switch b.Func {
	case backend.Sub:
		right = func() *Value { return p.times(p.dy, -1) }
	case backend.Mul:
		left, right = func() *Value { return p.mul(p.dy, side(1)) }, func() *Value { return p.mul(p.dy, side(0)) }
	case backend.Minimum, backend.Maximum:
		lead := p.sub(side(0), side(1))
		if b.Func == backend.Minimum {
			lead = p.times(lead, -1)
		}
		won := p.like(lead, func(dst backend.Matrix) error {
			return p.backend().Slope(dst, p.dy.data, lead.data, activation.Func{Kind: activation.ReLU})
		})
		left, right = func() *Value { return won }, func() *Value { return p.sub(p.dy, won) }
	}
	back := p.operandRows()
	p.give(0, func() *Value { return back(0, left()) })
	p.give(1, func() *Value { return back(1, right()) })
}

// Backward implements Differentiable.
func (Cat) Backward(p *Pullback) {
	for i, first := range []int{0, p.in[0].data.Cols} {
		p.give(i, func() *Value { return p.operandRows()(i, p.copy(p.dy.Dense().Columns(first, p.in[i].data.Cols))) })
	}
}

// members returns the rows of each group.
func (p *Pullback) members(g backend.Groups) (rows [][]int32) {
	order := step(p, func() ([]int32, error) { return download[int32](p.backend(), g.Order) })
	for _, size := range g.Sizes {
		if p.err == nil {
			rows, order = append(rows, order[:size]), order[size:]
		}
	}
	return rows
}

// groupOf returns the group of each row of the first operand, or -1.
func (p *Pullback) groupOf(g backend.Groups) []int32 {
	of := slices.Repeat([]int32{-1}, p.in[0].data.Rows)
	for group, rows := range p.members(g) {
		for _, row := range rows {
			of[row] = int32(group)
		}
	}
	return of
}

// spread undoes a sum or a mean, in which row i went to row of[i], or nowhere if that is negative.
func (p *Pullback) spread(dy *Value, of []int32, r backend.Reduction) *Value {
	if r == backend.Mean && p.err == nil {
		cols, counts := dy.data.Cols, make([]float64, dy.data.Rows)
		for _, row := range of {
			if row >= 0 {
				counts[row]++
			}
		}
		shares := make([]float64, len(counts)*cols)
		for i := range shares {
			shares[i] = 1 / max(counts[i/cols], 1)
		}
		dy = p.mul(dy, p.upload(shares, len(counts), cols))
	}
	return p.gather(dy.Data(), of)
}

func (p *Pullback) pullReduce(g backend.Groups, r backend.Reduction) {
	p.give(0, func() *Value {
		if r == backend.Max {
			return p.toGreatest(p.members(g))
		}
		return p.spread(p.dy, p.groupOf(g), r)
	})
}

// Backward implements Differentiable.
func (o GlobalPool) Backward(p *Pullback) {
	p.pullReduce(step(p, func() (backend.Groups, error) { return p.in[0].typ.Support.byBatch(p.out.data.Rows) }), o.Reduction)
}

// Backward implements Differentiable.
func (f Flatten) Backward(p *Pullback) {
	p.pullReduce(step(p, func() (merged, error) { return f.merged(p.in[0].typ.Support) }).groups, f.Reduction)
}

// Backward implements Differentiable.
func (r Rasterize) Backward(p *Pullback) {
	p.give(0, func() *Value {
		shape, cols := p.out.typ.Shape, p.in[0].data.Cols
		g := step(p, func() (backend.Groups, error) { return r.groups(p.in[0].typ.Support, shape[0]) })
		sums := p.matrix(len(g.Sizes), cols, func(dst backend.Matrix) error {
			channels := backend.View(p.dy.data.Buffer, dst.DType, shape[0]*cols, r.places())
			return p.backend().Rearrange(dst, channels, []int{shape[0], r.places(), cols}, []int{cols * r.places(), 1, r.places()})
		})
		return p.gather(sums.Data(), p.groupOf(g))
	})
}

// Backward implements Differentiable.
func (ToDense) Backward(p *Pullback) {
	s := p.in[0].typ.Support
	p.give(0, func() *Value {
		var rows []int32
		for _, c := range step(p, s.onHost) {
			rows = append(rows, int32(denseRow(c, s.layout.Range)))
		}
		return p.gather(p.dy.data, rows)
	})
}

// sumInto undoes a gather, in which row i of the result was row from[i] of that many, or none if
// that is negative.
func (p *Pullback) sumInto(from []int32, rows int) *Value {
	g := step(p, func() (backend.Groups, error) {
		return groupRows(p.out.typ.Device, make([]backend.Cell, len(from)), from, rows)
	})
	defer g.Free()
	return p.matrix(rows, p.dy.data.Cols, func(dst backend.Matrix) error {
		return p.backend().Reduce(dst, p.dy.data, g, backend.Sum)
	})
}

// Backward implements Differentiable.
func (Embedding) Backward(p *Pullback) {
	p.give(1, func() *Value { return p.sumInto(fetch[int32](p, p.in[0]), p.in[1].data.Rows) })
}

// Backward implements Differentiable.
func (Make) Backward(p *Pullback) {
	p.give(1, func() *Value {
		rows := slices.Repeat([]int32{-1}, p.in[1].data.Rows)
		for i := range p.out.data.Rows {
			rows[i] = int32(i)
		}
		return p.gather(p.dy.data, rows)
	})
}

// Backward implements Differentiable. The positions of points get no gradient.
func (v Voxelize) Backward(p *Pullback) {
	p.give(1, func() *Value {
		points := step(p, func() (*Points, error) { return v.Grid.group(v.Layout, p.in[0], p.in[2], p.in[3]) })
		if points == nil {
			return nil
		}
		defer points.Free()
		rows := slices.Repeat([]int32{-1}, p.in[1].data.Rows)
		copy(rows, fetch[int32](p, points.rows))
		return p.spread(p.dy, rows, v.Reduction)
	})
}
