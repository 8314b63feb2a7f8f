package conv

import (
	"context"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/op"
)

// WithShortcuts returns c set to use the back end's shortcuts for images, if it is a 2D layer and there are
// any. Only compiling asks for them: transforming weights does not pay for one use.
func (c Conv) WithShortcuts(in []*op.Value) Conv {
	x, w := in[Input], in[Weight]
	if c.Image == [2]int{} || c.Groups != 1 || c.Normalized || op.Traced(w) {
		return c
	}
	images, ok := x.Backend().Core().(backend.ImageConvolver)
	if !ok {
		return c
	}
	size := x.Support().Layout().Range
	c.layer = backend.ImageLayer{
		In: [2]int(size[:2]), Out: c.Image, Kernel: c.Geometry, Transposed: c.upwards(),
		InChannels: x.Channels(), OutChannels: w.Channels(),
	}
	c.transformed = images.Transforms(c.layer)
	return c
}

// FasterInFloats reports whether the shortcuts save more than int8 would.
func (c Conv) FasterInFloats() bool { return c.transformed }

// HasShortcuts reports whether WithShortcuts found any.
func (c Conv) HasShortcuts() bool { return c.layer != backend.ImageLayer{} }

func imagesOf(b backend.Backend) backend.ImageConvolver { return b.Core().(backend.ImageConvolver) }

// convolve runs a Conv that is not normalized.
func (c Conv) convolve(ctx context.Context, out, x *op.Value, w packedWeights, m backend.Map, e backend.Epilogue) error {
	if c.HasShortcuts() {
		return imagesOf(out.Backend()).ConvImage(ctx, out.Data(), x.Data(), w.plain, w.transformed, m, c.layer, e)
	}
	return out.Backend().Conv(ctx, out.Data(), x.Data(), w.plain, m, e)
}
