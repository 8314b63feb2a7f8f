// Package bev has the operators of a bird's-eye view, which collapse one axis of the cells: 0, 1 or 2. A
// row's height is its coordinate on that axis.
package bev

import (
	"cmp"
	"context"
	"fmt"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/ints"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/cells"
)

// vertical is the axis that is collapsed unless a stored graph says otherwise.
const vertical = 2

func checkAxis(axis int) error {
	if axis < 0 || axis > 2 {
		return fault.New(fault.ErrArgument, "there is no such axis: choose X, Y or Z")
	}
	return nil
}

// Flatten merges the rows of each column of cells along Axis, after dividing the
// other coordinates by Stride.
type Flatten struct {
	Axis      int               `json:"axis"`
	Stride    int               `json:"stride"`
	Reduction backend.Reduction `json:"reduction"`
	KeepRange bool              `json:"keep_range"`
}

func init() {
	op.Define(Flatten{Axis: vertical, Stride: 1, Reduction: backend.Sum}, op.Definition{
		Name: "flatten", Operands: []string{"x"}, Needs: backend.Pooling,
	})
}

func (f Flatten) String() string { return fmt.Sprintf("%v along axis %d", f.Reduction, f.Axis) }

func (f Flatten) layoutAfter(layout op.Layout) op.Layout {
	for axis := range layout.Stride {
		layout.Stride[axis] *= f.Stride
	}
	if !f.KeepRange {
		layout.Ranged, layout.Range = false, [3]int{}
	}
	return layout
}

// Derivation implements op.Deriver.
func (f Flatten) Derivation(in op.Layout) (op.Derivation, bool) {
	return op.Derivation{Rule: backend.Flattening(f.Axis, f.Stride), Layout: f.layoutAfter(in)}, true
}

func (f Flatten) merged(s *op.Support) (cells.Merged, error) {
	return op.Derive(s, s, f, func() (cells.Merged, error) {
		layout := f.layoutAfter(s.Layout())
		if s.Traced() {
			return cells.Merged{Support: op.NewSupport(s.Device(), nil, layout)}, layout.Check()
		}
		m, err := f.merge(s, layout)
		if err == nil {
			m.InOrder().MadeFrom(s)
		}
		return m, err
	})
}

func (f Flatten) merge(s *op.Support, layout op.Layout) (cells.Merged, error) {
	if p := s.Device().Placer(); p != nil {
		list, groups, err := p.Flatten(s.Cells(), f.Axis, f.Stride)
		if err != nil {
			return cells.Merged{}, err
		}
		return cells.Merged{Support: op.NewSupport(s.Device(), list, layout), Groups: groups}, nil
	}
	places, errCells := s.OnHost()
	visits, errOrder := s.SortedRows()
	if err := cmp.Or(errCells, errOrder); err != nil {
		return cells.Merged{}, err
	}
	for i := range places {
		for axis := 1; axis < 4; axis++ {
			places[i][axis] = int32(ints.FloorDiv(int(places[i][axis]), f.Stride))
		}
		places[i][f.Axis+1] = 0
	}
	return cells.Merge(s.Device(), places, visits, layout, true)
}

// Infer implements op.Op.
func (f Flatten) Infer(in []*op.Value) (op.Type, error) {
	if f.Stride < 1 || f.Stride > backend.MaxStep {
		return op.Type{}, fault.New(fault.ErrArgument, "stride %d: it must be from 1 to %d", f.Stride, backend.MaxStep)
	}
	if err := cmp.Or(checkAxis(f.Axis), op.ExpectSparse(in[0], "input")); err != nil {
		return op.Type{}, err
	}
	m, err := f.merged(in[0].Support())
	if err != nil {
		return op.Type{}, err
	}
	return in[0].Type().On(m.Support), nil
}

// Forward implements op.Kernel.
func (f Flatten) Forward(_ context.Context, out *op.Value, in []*op.Value) error {
	m, err := f.merged(in[0].Support())
	if err != nil {
		return err
	}
	return out.Backend().Reduce(out.Data(), in[0].Data(), m.Groups, f.Reduction)
}

// Backward implements op.Differentiable.
func (f Flatten) Backward(p *op.Pullback) {
	p.Give(0, func() *op.Value {
		m := op.Try(p.Scratch, func() (cells.Merged, error) { return f.merged(p.In[0].Support()) })
		return p.ThroughGroups(m.Groups, f.Reduction)
	})
}

// Anchored implements op.Anchored.
func (Flatten) Anchored() bool { return true }
