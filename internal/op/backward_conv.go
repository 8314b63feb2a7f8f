package op

import (
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
)

// Backward implements Differentiable, for a convolution that nothing has been fused into.
func (c Conv) Backward(p *Pullback) {
	x, w, dy := p.in[ConvInput], p.in[ConvWeight], p.dy
	from, to := x.typ.Support, p.out.typ.Support
	p.giveBias(ConvBias)
	var dSquares *Value
	if c.Normalized {
		dy, dSquares = c.throughDivisor(p)
	}
	p.give(ConvWeight, func() *Value {
		sortedX, in := p.inOrder(x, from)
		of := func(x backend.Matrix, dy *Value) *Value {
			dy, out := p.inOrder(dy, to)
			m := step(p, func() (backend.Map, error) { return c.kernelMap(in, out) })
			return p.like(w, func(dst backend.Matrix) error { return p.backend().WeightGradient(p.ctx, dst, x, dy.data, m, c.Groups) })
		}
		dw := of(sortedX.Data(), dy)
		if c.Normalized {
			dw = p.combine(dw, p.mul(of(p.ones(x.data.Rows, x.data.Cols), dSquares), w), backend.Add)
		}
		return dw
	})
	p.give(ConvInput, func() *Value {
		m := step(p, func() (backend.Map, error) { return c.returnMap(from, to) })
		// A submanifold map is its own inverse, with the positions in reverse.
		return p.convolveBack(dy, w, m, c.Groups, c.Kind == Submanifold, x)
	})
}

// throughDivisor returns the gradient of a normalized convolution's sums, and twice that of the
// squares in its divisor.
func (c Conv) throughDivisor(p *Pullback) (dSums, dSquares *Value) {
	x, out := p.in[ConvInput], p.out
	m := step(p, func() (backend.Map, error) { return c.kernelMap(x.typ.Support, out.typ.Support) })
	w := step(p, func() (packedWeights, error) { return c.weights(p.in[ConvWeight], x.typ.DType) })
	convolve := func(src backend.Matrix, w backend.Weights) *Value {
		return p.like(out, func(dst backend.Matrix) error { return p.backend().Conv(p.ctx, dst, src, w, m, backend.Epilogue{}) })
	}
	factors := p.inverseRoot(convolve(p.ones(x.data.Rows, 1), w.squares), c.Eps)
	dSums = p.mul(p.dy, factors)
	return dSums, p.times(p.mul(p.mul(dSums, convolve(x.data, w.plain)), p.mul(factors, factors)), -1)
}

// returnMap leads from the output's rows back to the input's.
func (r Relation) returnMap(in, out *Support) (backend.Map, error) {
	switch r.Kind {
	case Strided:
		r.Kind = Transposed
	case Transposed, Generative:
		r.Kind = Strided
	}
	return r.kernelMap(out, in)
}

// convolveBack is the forward kernel on an inverted map, with each position's weights transposed.
func (p *Pullback) convolveBack(dy, w *Value, m backend.Map, groups int, reversed bool, x *Value) *Value {
	depth, cols := x.data.Cols/groups, w.data.Cols/groups
	volume := w.data.Rows / depth
	swapped := p.matrix(volume*groups*cols, depth, func(dst backend.Matrix) error {
		return p.backend().Rearrange(dst, w.data, []int{volume, w.data.Cols, depth}, []int{depth * w.data.Stride, 1, w.data.Stride})
	})
	if reversed || groups > 1 { // from (V,groups,cols,depth) to (V,cols,groups,depth)
		order := make([]int32, 0, volume*groups*cols)
		for position := range volume {
			if reversed {
				position = volume - 1 - position
			}
			for i := range groups * cols {
				order = append(order, int32((position*groups+i%groups)*cols+i/groups))
			}
		}
		swapped = p.gather(swapped.Data(), order)
	}
	return p.like(x, func(dst backend.Matrix) error {
		packed, err := p.backend().Pack(backend.View(swapped.data.Buffer, dst.DType, volume*cols, groups*depth), volume, groups)
		if err != nil {
			return err
		}
		defer packed.Free()
		return p.backend().Conv(p.ctx, dst, dy.data, packed, m, backend.Epilogue{})
	})
}

// Backward implements Differentiable.
func (h ByHeight) Backward(p *Pullback) {
	x, w, heights := p.in[0], p.in[1], p.in[1].typ.Shape[0]
	p.giveBias(2)
	p.give(1, func() *Value {
		x, s := p.inOrder(x, x.typ.Support)
		dy, _ := p.inOrder(p.dy, p.out.typ.Support)
		m := step(p, func() (backend.Map, error) { return h.kernelMap(s, heights) })
		return p.like(w, func(dst backend.Matrix) error { return p.backend().WeightGradient(p.ctx, dst, x.data, dy.data, m, 1) })
	})
	p.give(0, func() *Value {
		return p.convolveBack(p.dy, w, step(p, func() (backend.Map, error) { return h.kernelMap(x.typ.Support, heights) }), 1, false, x)
	})
}

// Backward implements Differentiable.
func (o Pool) Backward(p *Pullback) {
	x := p.in[0]
	from, to := x.typ.Support, p.out.typ.Support
	p.give(0, func() *Value {
		forward := step(p, func() (backend.Map, error) { return o.kernelMap(from, to) })
		if o.Reduction == backend.Max {
			volume := o.Geometry.Volume()
			table := fetch[int32](p, p.compute(to.device, backend.Int32, to.Rows(), volume, func(dst backend.Matrix) error { return forward.Table(dst) }))
			return p.toGreatest(slices.Collect(slices.Chunk(table, volume)))
		}
		shares, dy := p.make(func() (*Value, error) { return o.shares(to.device) }), p.dy
		if o.Reduction == backend.Mean {
			ones := p.ones(x.data.Rows, x.data.Cols)
			totals := p.like(dy, func(dst backend.Matrix) error {
				return p.backend().Pool(dst, ones, forward, backend.Sum, shares.Data())
			})
			root := p.inverseRoot(totals, 0) // infinite only in rows that no pair leads from
			dy = p.mul(dy, p.mul(root, root))
		}
		back := step(p, func() (backend.Map, error) { return o.returnMap(from, to) })
		return p.like(x, func(dst backend.Matrix) error {
			return p.backend().Pool(dst, dy.data, back, backend.Sum, shares.Data())
		})
	})
}

// toGreatest sends each gradient to the first of its output's input rows that holds the maximum.
// It works on the host. Negative rows are absent.
func (p *Pullback) toGreatest(inputsOf [][]int32) *Value {
	x, dy, cols := fetch[float64](p, p.in[0]), fetch[float64](p, p.dy), p.dy.data.Cols
	if p.err != nil {
		return nil
	}
	dx := make([]float64, len(x))
	for _, o := range p.outputOrder() {
		for c := range cols {
			best := -1
			for _, row := range inputsOf[o] {
				if at := int(row)*cols + c; row >= 0 && (best < 0 || x[at] > x[best]) {
					best = at
				}
			}
			if best >= 0 {
				dx[best] += dy[o*cols+c]
			}
		}
	}
	return p.upload(dx, len(dx)/cols, cols)
}

// outputOrder lists the rows of the result in the order of their cells.
func (p *Pullback) outputOrder() []int {
	order := make([]int, p.out.data.Rows)
	for i := range order {
		order[i] = i
	}
	if s := p.out.typ.Support; s != nil && !s.sorted {
		if cells := step(p, s.onHost); p.err == nil {
			slices.SortFunc(order, func(a, b int) int { return backend.CompareCells(cells[a], cells[b]) })
		}
	}
	return order
}
