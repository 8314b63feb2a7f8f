package model

import (
	"cmp"
	"math/rand/v2"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/internal/tree"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/tensor"
)

// ResUNet42 is [DefineResUNet42], compiled.
func ResUNet42(d *tensor.Device, width float64, opts ...Option) (*Model, error) {
	a, err := DefineResUNet42(d, width, opts...)
	if err != nil {
		return nil, err
	}
	return Compile(a, opts...)
}

// DefineResUNet42 returns the benchmark network, [nn.Builder.ResUNet42], with seeded
// random weights. It does the work of a trained network, but its output means
// nothing.
func DefineResUNet42(d *tensor.Device, width float64, opts ...Option) (*artifact.Artifact, error) {
	c, err := newConfig(forNewModels(), opts)
	if err != nil {
		return nil, err
	}
	b := nn.NewBuilder(d, 42)
	net := b.ResUNet42(len(c.Features), width)
	if err := b.Err(); err != nil {
		return nil, err
	}
	s := statistics{random: rand.New(rand.NewPCG(42, 1))}
	for _, part := range tree.Parts(net) {
		if m, ok := part.Value.Addr().Interface().(*nn.BatchNorm); ok {
			m.Mean, m.Variance = s.like(m.Mean, -0.05, 0.05), s.like(m.Variance, 0.06, 0.12)
			m.Weight, m.Bias = s.like(m.Weight, 0.8, 1.2), s.like(m.Bias, -0.2, 0.2)
		}
	}
	if s.err != nil {
		return nil, s.err
	}
	return Define(d, net, opts...)
}

// statistics stands in for training. Under fresh batch norms each convolution
// shrinks its input several times over, so the deep levels would vanish from
// the output, and a fault in them would pass any comparison of back ends.
type statistics struct {
	random *rand.Rand
	err    error
}

func (s *statistics) like(t *tensor.Tensor, lo, hi float32) *tensor.Tensor {
	values := make([]float32, t.Shape()[0])
	for i := range values {
		values[i] = lo + float32((hi-lo)*s.random.Float32())
	}
	result, err := tensor.New(t.Device(), values)
	s.err = cmp.Or(s.err, err)
	return result
}
