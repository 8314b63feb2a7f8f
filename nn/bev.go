package nn

import (
	"cmp"

	"github.com/golattice/go-lattice/bev"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/tensor"
)

// BEVReduction is [bev.Reduce] as a layer.
type BEVReduction struct{ Axis bev.Axis }

// Forward implements [Module].
func (r BEVReduction) Forward(x *lattice.Tensor) (*lattice.Tensor, error) {
	defer Enter(r, &x)()
	return bev.Reduce(x, r.Axis)
}

// BEVConv is [bev.Convolve] as a layer.
type BEVConv struct {
	Axis   bev.Axis
	Weight *tensor.Tensor // (heights,Cin,Cout)
	Bias   *tensor.Tensor // (Cout), or nil
	Stride int            // 1 if it is left out
}

// Forward implements [Module].
func (c *BEVConv) Forward(x *lattice.Tensor) (*lattice.Tensor, error) {
	if c == nil {
		return nil, errNil(c)
	}
	defer Enter(c, &x)()
	return bev.Convolve(x, c.Weight, c.Bias, c.Axis, cmp.Or(c.Stride, 1))
}

// DenseBEVConv is [bev.ConvolveDense] as a layer.
type DenseBEVConv struct {
	View   bev.View
	Weight *tensor.Tensor // (heights,Cin,Cout)
	Bias   *tensor.Tensor // (Cout), or nil
}

// Forward implements [Head].
func (c *DenseBEVConv) Forward(x *lattice.Tensor) (*tensor.Tensor, error) {
	if c == nil {
		return nil, errNil(c)
	}
	defer Enter(c, &x)()
	return bev.ConvolveDense(x, c.Weight, c.Bias, c.View)
}

// BEVHeightCompression is [bev.CompressHeight] as a layer.
type BEVHeightCompression struct{ View bev.View }

// Forward implements [Head].
func (c BEVHeightCompression) Forward(x *lattice.Tensor) (*tensor.Tensor, error) {
	defer Enter(c, &x)()
	return bev.CompressHeight(x, c.View)
}
