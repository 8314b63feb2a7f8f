package norm

import (
	"github.com/golattice/go-lattice/internal/activation"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/op"
)

// This file has the work of a Live for a backend.Learner, where no statistic visits the host.

func (n *Live) onCard(s *op.Scratch, in []*op.Value) backend.BatchNorm {
	b := backend.BatchNorm{Weight: s.Contiguous(in[BatchWeight]), Bias: s.Contiguous(in[BatchBias]), Eps: n.eps(in[BatchInput])}
	if n.Stored {
		b.Mean, b.Variance = s.Contiguous(in[BatchMean]), s.Contiguous(in[BatchVariance])
	} else {
		b.Mean, b.Variance = n.Measured.Data().Row(0), n.Measured.Data().Row(1)
	}
	return b
}

// scaleOnCard sets the statistics, unless they are stored, and returns the epilogue that normalizes.
func (n *Live) scaleOnCard(s *op.Scratch, card backend.Learner, in []*op.Value) backend.Epilogue {
	x := in[BatchInput]
	if !n.Stored {
		sorted, _ := s.InOrder(x, x.Support())
		t := op.Type{Device: x.Device(), DType: backend.Float64, Shape: []int{2, x.Channels()}}
		n.Measured = op.Try(s, func() (*op.Value, error) {
			return op.Compute(t, func(dst backend.Matrix) error { return card.Measure(dst, sorted.Data()) })
		})
	}
	b := n.onCard(s, in)
	scaling := s.Matrix(2, x.Channels(), func(dst backend.Matrix) error { return card.NormScaling(dst, b) }).Data()
	return backend.Epilogue{Scale: scaling.Row(0), Shift: scaling.Row(1)}
}

// pullOnCard is pullOnHost for a card.
func (n *Live) pullOnCard(p *op.Pullback, card backend.Learner) (factors [3]backend.Matrix) {
	x, dy := p.In[BatchInput], p.Dy.Data()
	if n.Activation.Kind != activation.Identity {
		p.Step(func() error { return p.Backend().Slope(dy, dy, p.Out.Data(), n.Activation) })
	}
	sortedDy, _ := p.InOrder(p.Dy, x.Support())
	sortedX, _ := p.InOrder(x, x.Support())
	room := func(rows int) *op.Value { return p.Matrix(rows, dy.Cols, func(backend.Matrix) error { return nil }) }
	dWeight, dBias, all, b := room(1), room(1), room(len(factors)).Data(), n.onCard(p.Scratch, p.In)
	p.Step(func() error {
		return card.NormGradients(dWeight.Data(), dBias.Data(), all, sortedDy.Data(), sortedX.Data(), b)
	})
	p.Give(BatchWeight, func() *op.Value { return dWeight })
	p.Give(BatchBias, func() *op.Value { return dBias })
	return [3]backend.Matrix{all.Row(0), all.Row(1), all.Row(2)}
}
