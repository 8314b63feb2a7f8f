package norm

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/cells"
)

// Group normalizes each group of adjacent channels over the rows of each batch.
type Group struct {
	Groups int     `json:"groups"`
	Eps    float64 `json:"eps"`
}

func init() {
	op.Define(Group{}, op.Definition{Name: "group_norm", Operands: []string{"x", "weight?", "bias?"}, Needs: backend.Norms})
}

func (n Group) String() string { return fmt.Sprintf("norm of %d groups", n.Groups) }

// Infer implements op.Op.
func (n Group) Infer(in []*op.Value) (op.Type, error) {
	x := in[0]
	if n.Groups < 1 || x.Channels()%n.Groups != 0 {
		return op.Type{}, fault.New(fault.ErrShape, "the %d channels do not divide into that many", x.Channels())
	}
	return x.Type(), cmp.Or(op.ExpectSparse(x, "input"), check(n.Eps, x, in[1], in[2]))
}

// Forward implements op.Kernel.
func (n Group) Forward(ctx context.Context, out *op.Value, in []*op.Value) error {
	s := op.NewScratch(ctx, out)
	defer s.Free()
	batches := op.Try(s, out.Support().Batches)
	e := s.Scaling(in[1], in[2])
	return s.Do(func() error {
		coords := out.Support().Cells().Coords()
		return s.Backend().NormGroups(out.Data(), in[0].Data(), batches, coords, out.Channels()/n.Groups, n.Eps, e)
	})
}

// Backward implements op.Differentiable.
func (n Group) Backward(p *op.Pullback) {
	run := p.Out.Channels() / n.Groups
	mean := func(v *op.Value) *op.Value {
		means := p.Apply(cells.GlobalPool{Reduction: backend.Mean, Batches: op.Any}, op.NewValue(p.Out.Type(), v.Data()))
		return p.Apply(cells.Broadcast{}, mixed(p, means, run, 1/float64(run)), p.Out)
	}
	pull(p, mean, true, n.Eps)
}

// Reach implements op.Local.
func (Group) Reach(int, op.Span) (op.Span, error) {
	return op.Span{}, errors.New("instance and group norms take their statistics from the whole cloud")
}
