package norm

import (
	"context"
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/activation"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/pointwise"
)

// LiveResidual is the operand that a Live has after those of a Batch. It has the input's type, or is nil.
const LiveResidual = BatchBias + 1

// Live is a Batch during one step of training, with what follows it: activation(norm + residual).
// It normalizes by the statistics of its own rows, and keeps them.
type Live struct {
	Batch
	// Activation is the identity, or one that CanFuse.
	Activation activation.Func
	// Stored makes it use the stored statistics instead.
	Stored bool
	// Mean and Variance, which is biased, are nil if there were no rows, or it is Stored.
	Mean, Variance []float64
}

func init() {
	op.Define(&Live{}, op.Definition{Operands: append(slices.Clone(BatchOperands), op.Fused), Needs: backend.Gradients})
}

// CanFuse reports whether the slope of f is the same at its result as at its argument, which a Live does not keep.
func CanFuse(f activation.Func) bool {
	return f.Kind == activation.ReLU || f.Kind == activation.LeakyReLU && f.Alpha >= 0
}

// Forward implements op.Kernel.
func (n *Live) Forward(ctx context.Context, out *op.Value, in []*op.Value) error {
	x := in[BatchInput]
	s := op.NewScratch(ctx, out)
	defer s.Free()
	var scaling pointwise.Scaling
	switch {
	case n.Stored:
		scaling = op.Try(s, func() (pointwise.Scaling, error) { return n.cachedScaling(in) })
	case x.Data().Rows == 0:
		return nil
	default:
		scaling = n.measure(s, in)
	}
	e := s.Scaling(scaling.Scale, scaling.Shift)
	e.Residual = in[LiveResidual].Data()
	e.Activation = n.Activation
	return s.Do(func() error { return s.Backend().Pointwise(out.Data(), x.Data(), e) })
}

// measure sets the statistics, and returns the scaling that normalizes by them.
func (n *Live) measure(s *op.Scratch, in []*op.Value) pointwise.Scaling {
	x := in[BatchInput]
	rows := float64(x.Data().Rows)
	n.Mean, n.Variance = s.ColumnSums(x, x, x.Support())
	scale := pointwise.PerChannel(s, x, in[BatchWeight], 1)
	shift := pointwise.PerChannel(s, x, in[BatchBias], 0)
	if s.Err != nil {
		return pointwise.Scaling{}
	}
	for c := range scale {
		n.Mean[c] /= rows
		n.Variance[c] = max(n.Variance[c]/rows-n.Mean[c]*n.Mean[c], 0)
		scale[c] /= math.Sqrt(n.Variance[c] + n.eps(x))
		shift[c] -= n.Mean[c] * scale[c]
	}
	return pointwise.Scaling{Scale: s.Vector(scale), Shift: s.Vector(shift)}
}

// Backward implements op.Differentiable. It needs only two sums over the rows: with them, the input's
// gradient is dy·a + x·b + c for each channel. The last two terms come from live statistics.
func (n *Live) Backward(p *op.Pullback) {
	mean, variance := n.Mean, n.Variance
	switch {
	case n.Stored && (p.Wants(BatchMean) || p.Wants(BatchVariance)):
		p.Err = fault.New(fault.ErrArgument, "its statistics have no gradient")
	case n.Stored:
		mean = op.Fetch[float64](p.Scratch, p.In[BatchMean])
		variance = op.Fetch[float64](p.Scratch, p.In[BatchVariance])
	case mean == nil:
		p.Give(LiveResidual, func() *op.Value { return p.Dy })
		return
	}
	x := p.In[BatchInput]
	dBias, dWeight := p.ThroughActivation(n.Activation, x)
	a := pointwise.PerChannel(p.Scratch, x, p.In[BatchWeight], 1)
	if p.Err != nil {
		return
	}
	b := make([]float64, len(a))
	c := make([]float64, len(a))
	rows := float64(x.Data().Rows)
	for i := range a {
		inverse := 1 / math.Sqrt(variance[i]+n.eps(x))
		dWeight[i] = (dWeight[i] - mean[i]*dBias[i]) * inverse
		a[i] *= inverse
		b[i] = -a[i] * inverse * dWeight[i] / rows
		c[i] = -a[i]*dBias[i]/rows - b[i]*mean[i]
	}
	p.Give(BatchWeight, func() *op.Value { return p.Vector(dWeight) })
	p.Give(BatchBias, func() *op.Value { return p.Vector(dBias) })
	p.Give(LiveResidual, func() *op.Value { return p.Dy })
	p.Give(BatchInput, func() *op.Value {
		write := func(dx backend.Matrix) error {
			if n.Stored {
				e := p.Scaling(p.Vector(a), nil)
				return p.Do(func() error { return p.Backend().Pointwise(dx, p.Dy.Data(), e) })
			}
			return p.BlendInto(dx, p.Dy, x, a, b, c)
		}
		if p.Wants(LiveResidual) { // which has taken Dy
			return p.Like(x, write)
		}
		p.Step(func() error { return write(p.Dy.Data()) })
		return p.Dy
	})
}
