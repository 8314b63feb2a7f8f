package dense

import (
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/op/dense"
	"github.com/golattice/go-lattice/tensor"
)

// Window is the shape of a kernel, along an image's height and then its width. Output pixel o sees input
// pixel o·Stride + k·Dilation − Padding through position k, for 0 ≤ k < Size. A Stride or Dilation that is
// left out means 1.
type Window struct {
	Size, Stride, Padding, Dilation [2]int
}

// Square returns a window of n by n pixels.
func Square(n int) Window { return Window{Size: [2]int{n, n}} }

// WithStride returns w with stride n on both axes.
func (w Window) WithStride(n int) Window {
	w.Stride = [2]int{n, n}
	return w
}

// WithPadding returns w with n pixels of padding on every side.
func (w Window) WithPadding(n int) Window {
	w.Padding = [2]int{n, n}
	return w
}

// WithDilation returns w with dilation n on both axes.
func (w Window) WithDilation(n int) Window {
	w.Dilation = [2]int{n, n}
	return w
}

func (w Window) inner() dense.Window { return dense.Window(w).WithDefaults() }

// Option is a setting of a convolution.
type Option func(*settings)

type settings struct {
	dense.Conv
	bias *tensor.Tensor
}

// WithBias adds a (Cout) vector to every pixel. A nil bias adds nothing.
func WithBias(bias *tensor.Tensor) Option { return func(s *settings) { s.bias = bias } }

// WithGroups cuts the input and output channels into n groups that do not mix.
func WithGroups(n int) Option { return func(s *settings) { s.Groups = n } }

// WithOutputPadding adds rows and columns at the end of the result of [Transposed].
func WithOutputPadding(rows, columns int) Option {
	return func(s *settings) { s.OutputPadding = [2]int{rows, columns} }
}

// Conv is PyTorch's conv2d, with zeros for padding. The weight is laid out as in package conv:
// (Size[0]·Size[1],Cin/groups,Cout), with the width's position fastest.
func Conv(image, weight *tensor.Tensor, w Window, opts ...Option) (*tensor.Tensor, error) {
	return convolve(dense.Conv{Window: w.inner(), Groups: 1}, image, weight, opts)
}

// Transposed is PyTorch's conv_transpose2d: it runs the window the other way. The weight is as [Conv]'s.
func Transposed(image, weight *tensor.Tensor, w Window, opts ...Option) (*tensor.Tensor, error) {
	return convolve(dense.Conv{Window: w.inner(), Groups: 1, Transposed: true}, image, weight, opts)
}

func convolve(c dense.Conv, image, weight *tensor.Tensor, opts []Option) (*tensor.Tensor, error) {
	s := settings{Conv: c}
	for _, opt := range opts {
		opt(&s)
	}
	return apply(s.Conv, image, weight, s.bias)
}

// MaxPool returns the greatest value in each window. The padding, which can be at most half of the window,
// does not count. Unlike in PyTorch, the stride is 1 if it is left out.
func MaxPool(image *tensor.Tensor, w Window) (*tensor.Tensor, error) {
	return apply(dense.Pool{Window: w.inner(), Reduction: backend.Max}, image)
}

// MeanPool is [MaxPool] with the mean. With countPadding, which is PyTorch's default, padding counts as zeros.
func MeanPool(image *tensor.Tensor, w Window, countPadding bool) (*tensor.Tensor, error) {
	return apply(dense.Pool{Window: w.inner(), Reduction: backend.Mean, CountPadding: countPadding}, image)
}

// GlobalMeanPool returns a (batches,channels) tensor with the mean of each image.
func GlobalMeanPool(image *tensor.Tensor) (*tensor.Tensor, error) {
	return apply(dense.GlobalPool{Reduction: backend.Mean}, image)
}

// GlobalMaxPool is [GlobalMeanPool] with the maximum.
func GlobalMaxPool(image *tensor.Tensor) (*tensor.Tensor, error) {
	return apply(dense.GlobalPool{Reduction: backend.Max}, image)
}

// Upsample repeats each pixel, so many times down and so many across.
func Upsample(image *tensor.Tensor, down, across int) (*tensor.Tensor, error) {
	return apply(dense.Upsample{Factor: [2]int{down, across}}, image)
}

// BatchNorm is feature.BatchNorm for the channels of an image.
func BatchNorm(image, mean, variance, weight, bias *tensor.Tensor, eps float64) (*tensor.Tensor, error) {
	return apply(dense.BatchNorm{Eps: eps}, image, mean, variance, weight, bias)
}
