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
	// Mean and Variance, which is biased, are nil if there were no rows, or it is Stored. A backend.Learner has
	// them as the two rows of Measured instead, which is the caller's to free.
	Mean, Variance []float64
	Measured       *op.Value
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
	var e backend.Epilogue
	switch card := x.Device().Learner(); {
	case x.Data().Rows == 0 && !n.Stored:
		return nil
	case card != nil:
		e = n.scaleOnCard(s, card, in)
	case n.Stored:
		stored := op.Try(s, func() (pointwise.Scaling, error) { return n.cachedScaling(in) })
		e = s.Scaling(stored.Scale, stored.Shift)
	default:
		e = n.measure(s, in)
	}
	e.Residual = in[LiveResidual].Data()
	e.Activation = n.Activation
	return s.Do(func() error { return s.Backend().Pointwise(out.Data(), x.Data(), e) })
}

// measure sets the statistics, and returns the epilogue that normalizes by them.
func (n *Live) measure(s *op.Scratch, in []*op.Value) backend.Epilogue {
	x := in[BatchInput]
	rows := float64(x.Data().Rows)
	n.Mean, n.Variance = s.ColumnSums(x, x, x.Support())
	scale := pointwise.PerChannel(s, x, in[BatchWeight], 1)
	shift := pointwise.PerChannel(s, x, in[BatchBias], 0)
	if s.Err != nil {
		return backend.Epilogue{}
	}
	for c := range scale {
		n.Mean[c] /= rows
		n.Variance[c] = max(n.Variance[c]/rows-n.Mean[c]*n.Mean[c], 0)
		scale[c] /= math.Sqrt(n.Variance[c] + n.eps(x))
		shift[c] -= n.Mean[c] * scale[c]
	}
	return s.Scaling(s.Vector(scale), s.Vector(shift))
}

// Backward implements op.Differentiable. It needs only two sums over the rows: with them, the input's
// gradient is dy·a + x·b + c for each channel. The last two terms come from live statistics.
func (n *Live) Backward(p *op.Pullback) {
	x := p.In[BatchInput]
	var factors [3]backend.Matrix
	switch card := x.Device().Learner(); {
	case n.Stored && (p.Wants(BatchMean) || p.Wants(BatchVariance)):
		p.Err = fault.New(fault.ErrArgument, "its statistics have no gradient")
	case x.Data().Rows == 0 && !n.Stored:
		p.Give(LiveResidual, func() *op.Value { return p.Dy })
		return
	case card != nil:
		factors = n.pullOnCard(p, card)
	default:
		factors = n.pullOnHost(p)
	}
	p.Give(LiveResidual, func() *op.Value { return p.Dy })
	p.Give(BatchInput, func() *op.Value {
		write := func(dx backend.Matrix) error {
			if n.Stored {
				return p.Backend().Pointwise(dx, p.Dy.Data(), backend.Epilogue{Scale: factors[0]})
			}
			return p.BlendInto(dx, p.Dy, x, factors[0], factors[1], factors[2])
		}
		if p.Wants(LiveResidual) { // which has taken Dy
			return p.Like(x, write)
		}
		p.Step(func() error { return write(p.Dy.Data()) })
		return p.Dy
	})
}

// pullOnHost takes Dy through the activation, gives the weight and the bias their gradients, and returns a, b and c.
func (n *Live) pullOnHost(p *op.Pullback) (factors [3]backend.Matrix) {
	x, mean, variance := p.In[BatchInput], n.Mean, n.Variance
	if n.Stored {
		mean = op.Fetch[float64](p.Scratch, p.In[BatchMean])
		variance = op.Fetch[float64](p.Scratch, p.In[BatchVariance])
	}
	dBias, dWeight := p.ThroughActivation(n.Activation, x)
	a := pointwise.PerChannel(p.Scratch, x, p.In[BatchWeight], 1)
	if p.Err != nil {
		return factors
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
	return [3]backend.Matrix{p.Vector(a).Data(), p.Vector(b).Data(), p.Vector(c).Data()}
}
