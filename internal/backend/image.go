package backend

import "context"

// ImageLayer is a convolution between batches of images. Their rows are pixels, by image, line and column.
type ImageLayer struct {
	In, Out    [2]int // height and width
	Kernel     Geometry
	Transposed bool
	// InChannels and OutChannels are in one group.
	InChannels, OutChannels int
}

// ImageConvolver is a Core that has shortcuts for images. Nothing stands in for it, since Conv and
// ConvCodes give the same results, but for rounding. An image's bits do not depend on the rest of its batch.
type ImageConvolver interface {
	// Transforms reports whether l needs fewer products with weights from PackTransformed. It then
	// has no use for int8.
	Transforms(l ImageLayer) bool
	// PackTransformed lays out w, shaped as Pack's, for such a layer.
	PackTransformed(w Matrix) (Weights, error)
	// ConvImage is Conv. transformed is nil unless the back end Transforms l.
	ConvImage(ctx context.Context, dst, src Matrix, w, transformed Weights, m Map, l ImageLayer, e Epilogue) error
	// ConvImageCodes is ConvCodes.
	ConvImageCodes(ctx context.Context, dst, src Matrix, w Weights, m Map, l ImageLayer, e CodeEpilogue) error
}
