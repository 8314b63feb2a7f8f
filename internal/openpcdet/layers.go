package openpcdet

import (
	"github.com/golattice/go-lattice/dense"
	"github.com/golattice/go-lattice/feature"
	"github.com/golattice/go-lattice/internal/detector"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/tensor"
)

// Batch norm has the first of these in the backbones, and PyTorch's default in most heads.
const backboneEps, defaultEps = 1e-3, 1e-5

// maxWeights is twenty times those of the largest config that is shipped.
const maxWeights = 1 << 29

// builder makes the layers that a config asks for, and follows the shape of what flows through them.
type builder struct {
	*nn.Builder
	*detector.Settings
	config *Config

	channels int
	size     [3]int // in cells; an image has the first two
	weights  int
}

// spend returns the channels of a layer, or once a config has failed, ones that cost nothing.
func (b *builder) spend(positions, in, out int) (int, int) {
	if b.weights += positions * in * out; b.weights > maxWeights {
		b.config.root.fail("MODEL", "has more than %d weights", maxWeights)
	}
	if b.config.err != nil {
		return 1, 1
	}
	return in, out
}

func (b *builder) bias(wanted bool, channels int) *tensor.Tensor {
	if !wanted {
		return nil
	}
	return b.Uniform(0.1, channels)
}

func (b *builder) norm(channels int, eps float64) *nn.BatchNorm {
	n := b.BatchNorm(channels)
	n.Eps = eps
	return n
}

// box returns a kernel of side n, which in a 2D layer is flat in z.
func box(n int, flat bool) kmap.Geometry {
	if flat {
		return kmap.Geometry{Size: [3]int{n, n, 1}}
	}
	return kmap.Cube(n)
}

func (b *builder) submanifold(in, out int, g kmap.Geometry, bias bool) *nn.SubmanifoldConv {
	in, out = b.spend(g.Volume(), in, out)
	c := b.SubmanifoldConv(in, out, g)
	c.Bias = b.bias(bias, out)
	return c
}

// activated is a convolution with out channels, batch norm and ReLU.
func (b *builder) activated(c nn.Module, out int, eps float64) nn.Sequential {
	return nn.Sequential{c, b.norm(out, eps), nn.ReLU{}}
}

// conv2D keeps the size of an image, unless it has a stride.
func (b *builder) conv2D(in, out, side, stride int, bias bool) *nn.Conv2D {
	in, out = b.spend(side*side, in, out)
	c := b.Conv2D(in, out, dense.Square(side).WithPadding(side/2).WithStride(stride))
	c.Bias = b.bias(bias, out)
	return c
}

func (b *builder) activated2D(c nn.ImageLayer, out int, eps float64) nn.ImageSequential {
	return nn.ImageSequential{c, (*nn.BatchNorm2D)(b.norm(out, eps)), nn.ImageFunc(feature.ReLU[image])}
}
