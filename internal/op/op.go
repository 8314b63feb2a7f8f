// Package op is the contract between operators and what runs them. The operators themselves are in
// the packages below this one, a package for each family and a file for each operator.
//
// An operator is a struct of attributes, such as a kernel's size. It is applied to operands, which
// are [Value]s. A value is dense, or else sparse: then it has a row for each cell of a [Support].
// [Apply] runs an operator at once, unless an operand is being traced. Then the operator is recorded
// in a graph, which runs it later through the same methods.
//
// Every operator is one of [Kernel], [SelfSized] and [Composite], and is announced with [Define].
// The other interfaces in this file are what it can add to that.
//
// The public tensor types are defined on Value, so a public function converts its pointers and calls
// Apply, and users cannot reach the fields.
package op

import (
	"context"

	"github.com/golattice/go-lattice/internal/backend"
)

// Op is an operator with its attributes. An optional operand that is absent is a nil Value.
type Op interface {
	// String gives the operator's name and attributes, for people.
	String() string
	// Infer checks the attributes and the operands, and returns the result's type. It reads no features,
	// but on real cells it builds the cells and maps that the operator needs.
	Infer(in []*Value) (Type, error)
}

// Kernel is an operator whose result has a size before it runs, so that a graph can plan its memory.
type Kernel interface {
	Op
	// Forward writes the result into out, which has the type from Infer. The features of a sparse
	// operand or result may be some columns of a wider matrix.
	Forward(ctx context.Context, out *Value, in []*Value) error
}

// SelfSized is an operator that allocates its own result: one whose rows depend on the data, as in
// pruning, or a [Tuple] of several. Its Infer leaves such rows open, as in a trace.
type SelfSized interface {
	Op
	Build(ctx context.Context, in []*Value) (*Value, error)
}

// Composite is an operator that is written with others, and so needs no gradient of its own.
// Its Infer can be [InferComposite].
type Composite interface {
	Op
	// Expand applies those others through s, and returns the last one's result.
	Expand(s *Scratch, in []*Value) *Value
}

// Differentiable is an operator that training can go through.
type Differentiable interface {
	// Backward gives p the gradient of each operand.
	Backward(p *Pullback)
}

// RowWise is an operator that may make each row from that row of its first operand, and so takes a
// sparse value or its dense features alike.
type RowWise interface {
	RowWise(in []*Value) bool
}

// Sparsifiable is an operator on dense values that has a twin for sparse ones. A graph uses the twin
// where the operands are the features of one set of cells, or the pixels of images of one size.
type Sparsifiable interface {
	// OnCells returns the twin, for operands whose dimension 1 is the channels. It may return nil.
	OnCells(in []*Value) Op
}

// Local is an operator that sees only the cells nearby, so that a cloud can be cut into tiles.
// A [RowWise] one is local without saying so.
type Local interface {
	// Reach returns the cells of the first operand that decide a span of the result, on one axis.
	// Of the other operands it is that span itself. The error says why there is no such bound.
	Reach(axis int, result Span) (Span, error)
}

// Anchored is an operator that may depend on where cells lie, and not only on how far apart they
// are, so that a model must not move them.
type Anchored interface {
	Anchored() bool
}

// Clipper is an operator that may drop the cells outside a spatial range.
type Clipper interface {
	Clips() bool
}

// Deriver is an operator whose new cells may follow from those of its operands alone, so that a card can make
// them ahead, together with those of other operators.
type Deriver interface {
	// Derivation takes the layout of the first operand. It returns false if the cells cannot be foreseen.
	Derivation(in Layout) (Derivation, bool)
}

// Derivation is the rule by which an operator makes cells, and their layout.
type Derivation struct {
	Rule   backend.CellRule
	Union  bool // whether it takes the cells of the second operand too
	Layout Layout
}

// Estimator is an operator that is likely to have another number of rows than its first operand. Here
// "rows" is the product of the dimensions that a trace does not know, which is usually the first alone.
type Estimator interface {
	// LikelyRows returns those of the result, given those of each operand, for one LiDAR scan.
	LikelyRows(in []*Value, rows []float64) float64
}

// Preparer is an operator that runs faster if its constants are converted once.
type Preparer interface {
	// Prepare returns the operands with constants in the form that Forward reads.
	Prepare(in []*Value) ([]*Value, error)
}

// Counter is an operator whose arithmetic counts as useful work.
type Counter interface {
	// FLOP counts a multiply-add as two.
	FLOP(out *Value, in []*Value) (int64, error)
}

// IsRowWise asks a [RowWise].
func IsRowWise(o Op, in []*Value) bool {
	r, ok := o.(RowWise)
	return ok && r.RowWise(in)
}

// IsAnchored asks an [Anchored].
func IsAnchored(o Op) bool {
	a, ok := o.(Anchored)
	return ok && a.Anchored()
}

// Clips asks a [Clipper].
func Clips(o Op) bool {
	c, ok := o.(Clipper)
	return ok && c.Clips()
}
