package nn

import (
	"cmp"

	"github.com/golattice/go-lattice/dense"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/tensor"
)

// ImageLayer is a function of a dense tensor, which is usually an image: see package dense.
type ImageLayer interface {
	Forward(x *tensor.Tensor) (*tensor.Tensor, error)
}

// ImageFunc makes a layer of a function, as in ImageFunc(feature.ReLU[*tensor.Tensor]).
type ImageFunc func(x *tensor.Tensor) (*tensor.Tensor, error)

// Forward implements [ImageLayer].
func (f ImageFunc) Forward(x *tensor.Tensor) (*tensor.Tensor, error) {
	if f == nil {
		return nil, errNil(f)
	}
	return f(x)
}

// ImageSequential is [Sequential] for images.
type ImageSequential []ImageLayer

// Forward implements [ImageLayer].
func (s ImageSequential) Forward(x *tensor.Tensor) (_ *tensor.Tensor, err error) {
	defer Enter(s, &x)()
	for i, m := range s {
		if x, err = call(m, x, "layer", i); err != nil {
			return nil, err
		}
	}
	return x, nil
}

// Conv2D is [dense.Conv] as a layer.
type Conv2D struct {
	Window dense.Window
	Weight *tensor.Tensor // (Size[0]·Size[1],Cin/Groups,Cout)
	Bias   *tensor.Tensor // (Cout), or nil
	Groups int            // 1 if it is left out
}

// Forward implements [ImageLayer].
func (c *Conv2D) Forward(x *tensor.Tensor) (*tensor.Tensor, error) {
	if c == nil {
		return nil, errNil(c)
	}
	defer Enter(c, &x)()
	return dense.Conv(x, c.Weight, c.Window, dense.WithBias(c.Bias), dense.WithGroups(cmp.Or(c.Groups, 1)))
}

// TransposedConv2D is [dense.Transposed] as a layer.
type TransposedConv2D struct {
	Window        dense.Window
	Weight        *tensor.Tensor // (Size[0]·Size[1],Cin/Groups,Cout)
	Bias          *tensor.Tensor // (Cout), or nil
	Groups        int            // 1 if it is left out
	OutputPadding [2]int
}

// Forward implements [ImageLayer].
func (c *TransposedConv2D) Forward(x *tensor.Tensor) (*tensor.Tensor, error) {
	if c == nil {
		return nil, errNil(c)
	}
	defer Enter(c, &x)()
	return dense.Transposed(x, c.Weight, c.Window,
		dense.WithBias(c.Bias), dense.WithGroups(cmp.Or(c.Groups, 1)), dense.WithOutputPadding(c.OutputPadding[0], c.OutputPadding[1]))
}

// BatchNorm2D is [dense.BatchNorm] as a layer.
type BatchNorm2D BatchNorm

// Forward implements [ImageLayer].
func (n *BatchNorm2D) Forward(x *tensor.Tensor) (*tensor.Tensor, error) {
	if n == nil {
		return nil, errNil(n)
	}
	defer Enter(n, &x)()
	return dense.BatchNorm(x, n.Mean, n.Variance, n.Weight, n.Bias, cmp.Or(n.Eps, defaultEps))
}

// Conv2D returns a layer with no bias, and weights uniform in ±1/√(V·in).
func (b *Builder) Conv2D(in, out int, w dense.Window) *Conv2D {
	return &Conv2D{Window: w, Weight: b.kernel(flat(w), in, out, in)}
}

// TransposedConv2D returns a layer with no bias, and weights uniform in ±1/√(V·out).
func (b *Builder) TransposedConv2D(in, out int, w dense.Window) *TransposedConv2D {
	return &TransposedConv2D{Window: w, Weight: b.kernel(flat(w), in, out, out)}
}

// BatchNorm2D is [Builder.BatchNorm] for images.
func (b *Builder) BatchNorm2D(channels int) *BatchNorm2D {
	return (*BatchNorm2D)(b.BatchNorm(channels))
}

func flat(w dense.Window) kmap.Geometry { return kmap.Geometry{Size: [3]int{w.Size[0], w.Size[1], 1}} }
