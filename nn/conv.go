package nn

import (
	"cmp"

	"github.com/golattice/go-lattice/conv"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/tensor"
)

// SubmanifoldConv is [conv.Submanifold] as a layer: it keeps its input's cells.
type SubmanifoldConv struct {
	Geometry  kmap.Geometry
	Weight    *tensor.Tensor // (V,Cin/Groups,Cout)
	Bias      *tensor.Tensor // (Cout), or nil
	Groups    int            // 1 if it is left out
	Normalize float64        // the eps of [conv.Normalized], or 0 for a plain convolution
}

// Forward implements [Module].
func (c *SubmanifoldConv) Forward(x *lattice.Tensor) (*lattice.Tensor, error) {
	if c == nil {
		return nil, errNil(c)
	}
	defer Enter(c, &x)()
	return conv.Submanifold(x, c.Weight, c.Geometry, options(c.Bias, c.Groups, c.Normalize, false)...)
}

// StridedConv is [conv.Strided] as a layer: it produces every cell that its
// input reaches.
type StridedConv struct {
	Geometry kmap.Geometry
	Weight   *tensor.Tensor // (V,Cin/Groups,Cout)
	Bias     *tensor.Tensor // (Cout), or nil
	Groups   int            // 1 if it is left out
	Clip     bool           // see [conv.Clipped]
}

// Forward implements [Module].
func (c *StridedConv) Forward(x *lattice.Tensor) (*lattice.Tensor, error) {
	if c == nil {
		return nil, errNil(c)
	}
	defer Enter(c, &x)()
	return conv.Strided(x, c.Weight, c.Geometry, options(c.Bias, c.Groups, 0, c.Clip)...)
}

// Onto is Forward onto the cells of target.
func (c *StridedConv) Onto(x, target *lattice.Tensor) (*lattice.Tensor, error) {
	if c == nil {
		return nil, errNil(c)
	}
	defer Enter(c, &x)()
	return conv.Strided(x, c.Weight, c.Geometry, append(options(c.Bias, c.Groups, 0, c.Clip), conv.Onto(target))...)
}

// TransposedConv is [conv.Transposed] as a layer: it goes back to the cells that
// a [StridedConv] with the same geometry started from.
type TransposedConv struct {
	Geometry  kmap.Geometry
	Weight    *tensor.Tensor // (V,Cin/Groups,Cout)
	Bias      *tensor.Tensor // (Cout), or nil
	Groups    int            // 1 if it is left out
	Normalize float64        // the eps of [conv.Normalized], or 0 for a plain convolution
}

// Forward implements [Module].
func (c *TransposedConv) Forward(x *lattice.Tensor) (*lattice.Tensor, error) {
	if c == nil {
		return nil, errNil(c)
	}
	defer Enter(c, &x)()
	return conv.Transposed(x, c.Weight, c.Geometry, options(c.Bias, c.Groups, c.Normalize, false)...)
}

// Onto is Forward onto the cells of target.
func (c *TransposedConv) Onto(x, target *lattice.Tensor) (*lattice.Tensor, error) {
	if c == nil {
		return nil, errNil(c)
	}
	defer Enter(c, &x)()
	return conv.Transposed(x, c.Weight, c.Geometry, append(options(c.Bias, c.Groups, c.Normalize, false), conv.Onto(target))...)
}

// GenerativeConv is [conv.Generative] as a layer: it produces every finer cell
// that its input reaches.
type GenerativeConv struct {
	Geometry  kmap.Geometry
	Weight    *tensor.Tensor // (V,Cin/Groups,Cout)
	Bias      *tensor.Tensor // (Cout), or nil
	Groups    int            // 1 if it is left out
	Normalize float64        // the eps of [conv.Normalized], or 0 for a plain convolution
}

// Forward implements [Module].
func (c *GenerativeConv) Forward(x *lattice.Tensor) (*lattice.Tensor, error) {
	if c == nil {
		return nil, errNil(c)
	}
	defer Enter(c, &x)()
	return conv.Generative(x, c.Weight, c.Geometry, options(c.Bias, c.Groups, c.Normalize, false)...)
}

// Onto is Forward onto the cells of target.
func (c *GenerativeConv) Onto(x, target *lattice.Tensor) (*lattice.Tensor, error) {
	if c == nil {
		return nil, errNil(c)
	}
	defer Enter(c, &x)()
	return conv.Generative(x, c.Weight, c.Geometry, append(options(c.Bias, c.Groups, c.Normalize, false), conv.Onto(target))...)
}

func options(bias *tensor.Tensor, groups int, normalize float64, clip bool) []conv.Option {
	opts := append(clipping(clip), conv.WithBias(bias), conv.WithGroups(cmp.Or(groups, 1)))
	if normalize != 0 {
		opts = append(opts, conv.Normalized(normalize))
	}
	return opts
}

func clipping(clip bool) []conv.Option {
	if clip {
		return []conv.Option{conv.Clipped()}
	}
	return nil
}
