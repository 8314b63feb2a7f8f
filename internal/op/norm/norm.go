// Package norm has the normalizations, and softmax. They differ in which values share a mean and a variance.
package norm

import (
	"cmp"
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
)

// check checks an input, and an optional weight and bias.
func check(eps float64, x, weight, bias *op.Value) error {
	if !(eps >= 0 && eps <= math.MaxFloat32) {
		return fault.New(fault.ErrArgument, "eps is %g, and must be finite and not negative", eps)
	}
	return cmp.Or(
		op.ExpectChannels(x, "input"),
		op.ExpectPerChannel(weight, "weight", x.Channels()),
		op.ExpectPerChannel(bias, "bias", x.Channels()),
	)
}

// mixed replaces each value with factor times the sum of its run of adjacent channels.
func mixed(p *op.Pullback, v *op.Value, run int, factor float64) *op.Value {
	cols := v.Data().Cols
	weights := p.Upload(slices.Repeat([]float64{factor}, run*cols), run, cols)
	return p.Like(v, func(dst backend.Matrix) error {
		packed, err := p.Backend().Pack(weights.Data(), 1, cols/run)
		if err != nil {
			return err
		}
		defer packed.Free()
		return p.Backend().Conv(p.Ctx, dst, v.Data(), packed, nil, backend.Epilogue{})
	})
}

// pull is the Backward of every norm whose operands are x, weight and bias. mean replaces each value with
// the mean of those that it is normalized with.
func pull(p *op.Pullback, mean func(*op.Value) *op.Value, centred bool, eps float64) {
	x := p.In[0]
	if centred {
		x = p.Sub(x, mean(x))
	}
	inverse := p.InverseRoot(mean(p.Mul(x, x)), eps)
	normal := p.Mul(x, inverse)
	p.GiveBias(2)
	p.Give(1, func() *op.Value { return p.SumRows(normal) })
	p.Give(0, func() *op.Value {
		dNormal := p.Pointwise(p.Dy, p.Scaling(p.In[1], nil))
		dx := p.Sub(dNormal, p.Mul(normal, mean(p.Mul(dNormal, normal))))
		if centred {
			dx = p.Sub(dx, mean(dNormal))
		}
		return p.Mul(dx, inverse)
	})
}
