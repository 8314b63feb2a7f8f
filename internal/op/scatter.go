package op

import (
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/hostmem"
)

// The methods here take gradients back through a list of rows: on the device if it is a backend.Scatterer, and
// otherwise on the host. A list is int32 or int64, and the forward pass has checked it.

// Scatterer returns nil unless the device is one.
func (s *Scratch) Scatterer() backend.Scatterer {
	b, _ := s.Backend().Core().(backend.Scatterer)
	return b
}

// column returns a list as a column of int32.
func (s *Scratch) column(list *Value) backend.Matrix {
	return s.Contiguous(s.As(list, backend.Int32)).Column()
}

// Followed returns the listed rows of an int32 table, and -1 throughout for a negative one.
func (s *Scratch) Followed(list, table *Value) *Value {
	rows, cols := s.column(list), table.Data().Cols
	return s.MatrixOf(backend.Int32, rows.Rows, cols, func(dst backend.Matrix) error {
		if s.Scatterer() != nil {
			return s.Backend().Gather(dst, table.data, rows, -1)
		}
		from, entries, followed := Fetch[int32](s, list), Fetch[int32](s, table), NoRows(rows.Rows*cols)
		for i := 0; s.Err == nil && i < len(from); i++ {
			if from[i] >= 0 {
				copy(followed[i*cols:][:cols], entries[int(from[i])*cols:])
			}
		}
		return s.Do(func() error { return s.Backend().Upload(dst, hostmem.As[byte](followed)) })
	})
}

// ThroughGather returns the gradient of x, whose listed rows are the result.
func (p *Pullback) ThroughGather(x, list *Value) *Value {
	b := p.Scatterer()
	if b == nil {
		return p.SumInto(p.Dy, Fetch[int32](p.Scratch, list), x.data.Rows)
	}
	rows := p.column(list)
	return p.Like(x, func(dx backend.Matrix) error { return b.ScatterSum(dx, p.Dy.data, rows, backend.Matrix{}) })
}

// ThroughReduction returns the gradient of x, whose row i was reduced into row groupOf[i] of the first result,
// or into none if that is negative or the list has ended. A maximum is that of the first cell that holds it.
func (p *Pullback) ThroughReduction(x, groupOf *Value, r backend.Reduction) *Value {
	b, y, dy := p.Scatterer(), p.Out.Results()[0], p.Dy.Results()[0]
	if b == nil {
		rows := NoRows(x.data.Rows)
		copy(rows, Fetch[int32](p.Scratch, groupOf))
		return p.throughReductionOnHost(x, dy, rows, r)
	}
	on, sorted := x.Support(), x.Support()
	rows := p.column(groupOf)
	if r == backend.Max && on != nil {
		if x, sorted = p.InOrder(x, on); sorted != on {
			table := Try(p.Scratch, func() (*Value, error) { return LookUp(on, sorted, backend.Point()) })
			rows = p.Followed(table, NewValue(Type{}, rows)).Data()
		}
	}
	values := p.Contiguous(x)
	dx := p.Like(x, func(dx backend.Matrix) error {
		listed, rest := dx.Slice(0, rows.Rows), dx.Slice(rows.Rows, dx.Rows-rows.Rows)
		if rest.Rows > 0 {
			zeros := p.Filled(rest.DType, 0, rest.Rows, rest.Cols)
			p.Step(func() error { return p.Backend().Pointwise(rest, zeros, backend.Epilogue{}) })
		}
		return p.Do(func() error { return b.ScatterGradient(listed, dy.data, values.Slice(0, rows.Rows), y.data, rows, r) })
	})
	return p.Moved(dx, sorted, on, 0)
}

// ThroughGroups is ThroughReduction for the first operand.
func (p *Pullback) ThroughGroups(g backend.Groups, r backend.Reduction) *Value {
	x := p.In[0]
	if b := p.Scatterer(); b != nil {
		groupOf := p.MatrixOf(backend.Int32, x.data.Rows, 1, func(dst backend.Matrix) error { return b.GroupOfRows(dst, g) })
		return p.ThroughReduction(x, groupOf, r)
	}
	groupOf := NoRows(x.data.Rows)
	for group, rows := range Try(p.Scratch, func() ([][]int32, error) { return Members(p.Backend(), g) }) {
		for _, row := range rows {
			groupOf[row] = int32(group)
		}
	}
	return p.throughReductionOnHost(x, p.Dy, groupOf, r)
}

func (p *Pullback) throughReductionOnHost(x, dy *Value, groupOf []int32, r backend.Reduction) *Value {
	if r == backend.Sum {
		return p.Gather(dy.Data(), groupOf)
	}
	visits := Counting(len(groupOf))
	if s := x.Support(); s != nil {
		visits = Try(p.Scratch, s.SortedRows)
	}
	if p.Err != nil {
		return nil
	}
	members := make([][]int32, dy.data.Rows)
	for _, row := range visits {
		if group := groupOf[row]; group >= 0 {
			members[group] = append(members[group], row)
		}
	}
	if r == backend.Max {
		return p.ThroughMaximum(x, dy, members)
	}
	cols := dy.data.Cols
	shares := make([]float64, len(members)*cols)
	for i := range shares {
		shares[i] = 1 / float64(max(len(members[i/cols]), 1))
	}
	return p.Gather(p.Mul(dy, p.Upload(shares, len(members), cols)).Data(), groupOf)
}

// ThroughMaximum returns the gradient of x, where row o of what dy is the gradient of was the maximum of
// the rows inputsOf[o]. It goes to the first of them that holds the maximum. Negative rows are absent.
// The work is done on the host.
func (p *Pullback) ThroughMaximum(x, dy *Value, inputsOf [][]int32) *Value {
	values := Fetch[float64](p.Scratch, x)
	gradients := Fetch[float64](p.Scratch, dy)
	outputs := Counting(len(inputsOf))
	if s := dy.Support(); s != nil {
		outputs = Try(p.Scratch, s.SortedRows)
	}
	if p.Err != nil {
		return nil
	}
	cols := dy.data.Cols
	dx := make([]float64, len(values))
	for _, o := range outputs {
		for c := range cols {
			best := -1
			for _, row := range inputsOf[o] {
				at := int(row)*cols + c
				if row >= 0 && (best < 0 || values[at] > values[best]) {
					best = at
				}
			}
			if best >= 0 {
				dx[best] += gradients[int(o)*cols+c]
			}
		}
	}
	return p.Upload(dx, x.data.Rows, cols)
}
