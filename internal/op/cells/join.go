// Package cells has the operators that choose cells or move rows between them: joins, selection, batches,
// and taking a sparse value apart.
package cells

import (
	"cmp"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
)

// Keep says which cells come out when two operands have different ones.
type Keep string

// The choices.
const (
	Inner Keep = "inner"
	Outer Keep = "outer"
	Left  Keep = "left"
	Right Keep = "right"
)

// Join is embedded in an operator on two sparse values. A side that lacks a cell counts as its fill.
type Join struct {
	op.SameCell
	Keep  Keep       `json:"join"`
	Fills [2]op.Real `json:"fills"`
}

// cells returns those of the result. If the operands have the same cells in the same order, those are
// the left one's; otherwise they are sorted.
func (j Join) cells(a, b *op.Value) (*op.Support, error) {
	if err := cmp.Or(op.ExpectSparse(a, "left operand"), op.ExpectSparse(b, "right operand")); err != nil {
		return nil, err
	}
	left, right := a.Support(), b.Support()
	err := cmp.Or(op.OneOf("join", j.Keep, Inner, Outer, Left, Right), op.SameDType(a, b, "left operand", "right one"), op.SameStride(left, right))
	if err != nil || left == right {
		return left, err
	}
	joined, err := op.Derive(left, right, j.Keep, func() (*op.Support, error) { return j.Keep.build(left, right) })
	return cmp.Or(joined, left), err
}

// build returns nil if the operands' cells are equal.
func (k Keep) build(left, right *op.Support) (*op.Support, error) {
	if left.Traced() || right.Traced() {
		return left.Like(), nil // they may turn out to be the left one's, so a transposed convolution may follow
	}
	b, l, r := left.Device().Backend(), left.Layout(), right.Layout()
	if l.Ranged != r.Ranged || l.Range != r.Range {
		return nil, fault.New(fault.ErrArgument, "the operands have different spatial ranges, %v and %v (zeros if there is none)", l.Range, r.Range)
	}
	if equal, err := b.Equal(left.Cells(), right.Cells()); equal && l == r || err != nil {
		return nil, err
	}
	layout := l
	layout.Batches = 0
	if l.Batches != 0 && r.Batches != 0 {
		layout.Batches = max(l.Batches, r.Batches)
	}
	first, second, kind := left.Cells(), right.Cells(), backend.Intersection
	switch k {
	case Outer:
		kind = backend.Union
	case Left:
		second = first
	case Right:
		first = second
	}
	list, err := b.Join(first, second, kind)
	if err != nil {
		return nil, err
	}
	return op.NewSupport(left.Device(), list, layout).InOrder().MadeFrom(left, right), nil
}

// Derivation implements op.Deriver.
func (j Join) Derivation(in op.Layout) (op.Derivation, bool) {
	return op.Derivation{Rule: backend.Keeping(backend.Everywhere()), Union: true, Layout: in}, j.Keep == Outer
}

// aligned reports whether the operands of a join that gave out have its rows.
func aligned(out *op.Value, in []*op.Value) bool { return out.Support() == in[0].Support() }

// side returns operand i on the cells of the result.
func (j Join) side(s *op.Scratch, out *op.Value, in []*op.Value, i int) *op.Value {
	if aligned(out, in) {
		return in[i]
	}
	return s.Moved(in[i], in[i].Support(), out.Support(), float64(j.Fills[i]))
}

// give takes a gradient with the rows of the result back to operand i.
func (Join) give(p *op.Pullback, i int, gradient func() *op.Value) {
	p.Give(i, func() *op.Value {
		if aligned(p.Out, p.In) {
			return gradient()
		}
		return p.ToCellsOf(i, gradient())
	})
}

// LikelyRows implements op.Estimator.
func (Join) LikelyRows(_ []*op.Value, rows []float64) float64 { return slices.Max(rows) }
