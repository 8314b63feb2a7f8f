package cells

import (
	"context"
	"fmt"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/op"
)

// Crop keeps the cells from Lo up to, but not including, Hi.
type Crop struct {
	op.SameCell
	Lo [3]int `json:"lo"`
	Hi [3]int `json:"hi"`
}

func init() { op.Define(Crop{}, op.Definition{Name: "crop", Operands: []string{"x"}}) }

func (c Crop) String() string { return fmt.Sprintf("crop from %v to %v", c.Lo, c.Hi) }

// Infer implements op.Op.
func (c Crop) Infer(in []*op.Value) (op.Type, error) {
	if err := op.ExpectSparse(in[0], "input"); err != nil {
		return op.Type{}, err
	}
	all := in[0].Support()
	kept, err := op.Derive(all, all, c, func() (*op.Support, error) {
		if all.Traced() {
			return all.Like(), nil
		}
		kept, rows, err := all.Filter(backend.Box{Lo: c.Lo, Hi: c.Hi}, nil)
		rows.Free()
		return kept, err
	})
	if err != nil {
		return op.Type{}, err
	}
	return in[0].Type().On(kept), nil
}

// Derivation implements op.Deriver.
func (c Crop) Derivation(in op.Layout) (op.Derivation, bool) {
	return op.Derivation{Rule: backend.Keeping(backend.Box{Lo: c.Lo, Hi: c.Hi}), Layout: in}, true
}

// Forward implements op.Kernel.
func (Crop) Forward(ctx context.Context, out *op.Value, in []*op.Value) error {
	return Reindex{}.Forward(ctx, out, in)
}

// Backward implements op.Differentiable.
func (Crop) Backward(p *op.Pullback) { Reindex{}.Backward(p) }

// Anchored implements op.Anchored.
func (Crop) Anchored() bool { return true }
