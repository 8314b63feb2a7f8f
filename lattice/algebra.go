package lattice

import (
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/cells"
)

// Join says which cells come out when two tensors have different ones.
//
// Operands must agree in stride, spatial range and dtype. If they have the same
// cells in the same order, so does the result, whatever the join. Otherwise the
// result's cells are sorted.
type Join struct {
	Keep Keep
	// LeftFill and RightFill stand in for a side that lacks a cell.
	LeftFill, RightFill float64
}

// Keep names a set of cells.
type Keep string

// The four joins.
const (
	Inner = Keep(cells.Inner) // the cells that both have
	Outer = Keep(cells.Outer) // the cells that either has
	Left  = Keep(cells.Left)  // the left operand's
	Right = Keep(cells.Right) // the right operand's
)

func (j Join) inner() cells.Join {
	return cells.Join{Keep: cells.Keep(j.Keep), Fills: [2]op.Real{op.Real(j.LeftFill), op.Real(j.RightFill)}}
}

func (j Join) apply(f backend.Binary, a, b *Tensor) (*Tensor, error) {
	return wrap(op.Apply(cells.Binary{Func: f, Join: j.inner()}, a.value(), b.value()))
}

// Add returns a + b.
func (j Join) Add(a, b *Tensor) (*Tensor, error) { return j.apply(backend.Add, a, b) }

// Sub returns a − b.
func (j Join) Sub(a, b *Tensor) (*Tensor, error) { return j.apply(backend.Sub, a, b) }

// Mul returns a · b, element by element.
func (j Join) Mul(a, b *Tensor) (*Tensor, error) { return j.apply(backend.Mul, a, b) }

// Div returns a / b, element by element.
func (j Join) Div(a, b *Tensor) (*Tensor, error) { return j.apply(backend.Div, a, b) }

// Min returns the lesser of each two elements, or NaN if either is.
func (j Join) Min(a, b *Tensor) (*Tensor, error) { return j.apply(backend.Minimum, a, b) }

// Max returns the greater of each two elements, or NaN if either is.
func (j Join) Max(a, b *Tensor) (*Tensor, error) { return j.apply(backend.Maximum, a, b) }

// Cat returns the channels of the tensors side by side, joining from the left.
func (j Join) Cat(first *Tensor, rest ...*Tensor) (*Tensor, error) {
	v := first.value()
	err := op.Require(v, "first tensor")
	for i := 0; err == nil && i < len(rest); i++ {
		v, err = op.Apply(cells.Cat{Join: j.inner()}, v, rest[i].value())
	}
	return wrap(v, err)
}

// Add is [Join.Add] on the cells that either has, with zeros for missing rows.
func Add(a, b *Tensor) (*Tensor, error) { return Join{Keep: Outer}.Add(a, b) }

// Sub is [Join.Sub] on the cells that either has, with zeros for missing rows.
func Sub(a, b *Tensor) (*Tensor, error) { return Join{Keep: Outer}.Sub(a, b) }

// Mul is [Join.Mul] on the cells that both have.
func Mul(a, b *Tensor) (*Tensor, error) { return Join{Keep: Inner}.Mul(a, b) }

// Div is [Join.Div] on the cells that both have.
func Div(a, b *Tensor) (*Tensor, error) { return Join{Keep: Inner}.Div(a, b) }

// Min is [Join.Min] on the cells that both have.
func Min(a, b *Tensor) (*Tensor, error) { return Join{Keep: Inner}.Min(a, b) }

// Max is [Join.Max] on the cells that both have.
func Max(a, b *Tensor) (*Tensor, error) { return Join{Keep: Inner}.Max(a, b) }

// Cat is [Join.Cat] on the cells that all have.
func Cat(first *Tensor, rest ...*Tensor) (*Tensor, error) {
	return Join{Keep: Inner}.Cat(first, rest...)
}
