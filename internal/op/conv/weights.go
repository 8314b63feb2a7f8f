package conv

import (
	"context"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
)

// What every operator does with a weight that is (kernel positions, Cin/groups, Cout).

// CheckWeight checks that w, whose last two dimensions are the input channels of a
// group and the output channels, fits x.
func CheckWeight(x, w *op.Value, groups int, shape ...int) error {
	if w.Quantized() == nil {
		if err := op.ExpectFloats(w, "weight"); err != nil {
			return err
		}
		if err := op.SameDType(x, w, "input", "weight"); err != nil {
			return err
		}
	}
	if err := op.ExpectShape(w, "weight", shape...); err != nil {
		return err
	}
	dims := w.Dims()
	cin, cout := dims[len(dims)-2], w.Channels()
	switch {
	case groups < 1 || cout%groups != 0:
		return fault.New(fault.ErrShape, "the %d output channels do not divide into %d groups", cout, groups)
	case cin < 1 || cout < 1:
		return fault.New(fault.ErrShape, "the weight %s has no channels", op.FormatShape(dims))
	case cin*groups != x.Channels():
		return fault.New(fault.ErrShape, "the input has %d channels, but the weight %s takes %d", x.Channels(), op.FormatShape(dims), cin*groups)
	}
	return nil
}

// CheckVolume checks a number of kernel positions that no geometry gives.
func CheckVolume(volume int) error {
	if volume < 1 || volume > backend.MaxVolume {
		return fault.New(fault.ErrShape, "%d kernel positions: there can be from 1 to %d", volume, backend.MaxVolume)
	}
	return nil
}

// packing is a way to lay out a weight for a back end's Conv.
type packing struct {
	groups      int
	normalized  bool
	transformed bool
}

type packedWeights struct {
	plain       backend.Weights
	squares     backend.Weights // summed over the input channels; only if normalized
	transformed backend.Weights // for ConvImage; may be nil
}

func (w packedWeights) Free() {
	for _, part := range []backend.Weights{w.plain, w.squares, w.transformed} {
		if part != nil {
			part.Free()
		}
	}
}

// of is pack as a step.
func (k packing) of(s *op.Scratch, w *op.Value, dtype backend.DType) packedWeights {
	return op.Try(s, func() (packedWeights, error) { return k.pack(w, dtype) })
}

// pack lays out w for an input of the given dtype, once. A quantized weight is decoded here.
func (k packing) pack(w *op.Value, dtype backend.DType) (packedWeights, error) {
	type key struct {
		packing
		dtype backend.DType
	}
	return op.Cached(w, key{k, dtype}, func() (packed packedWeights, _ error) {
		s := op.NewScratch(context.Background(), w)
		defer s.Free()
		decoded := s.As(w, dtype)
		if k.normalized {
			decoded = s.As(decoded, dtype.Wide())
		}
		values := s.Contiguous(decoded)
		volume := values.Rows / w.Dims()[len(w.Dims())-2]
		packed.plain = op.Try(s, func() (backend.Weights, error) { return s.Backend().Pack(values, volume, k.groups) })
		if k.normalized && s.Err == nil {
			packed.squares = packSquares(s, values, volume)
		}
		if k.transformed {
			packed.transformed = op.Try(s, func() (backend.Weights, error) { return imagesOf(s.Backend()).PackTransformed(values) })
		}
		if s.Err != nil {
			packed.Free()
		}
		return packed, s.Err
	})
}

func packSquares(s *op.Scratch, w backend.Matrix, volume int) backend.Weights {
	positionOf := make([]int32, w.Rows)
	for row := range positionOf {
		positionOf[row] = int32(row / (w.Rows / volume))
	}
	squares := s.MatrixOf(w.DType, w.Rows, w.Cols, func(dst backend.Matrix) error { return s.Backend().Combine(dst, w, w, backend.Mul) })
	sums := s.MatrixOf(w.DType, volume, w.Cols, func(dst backend.Matrix) error {
		return s.ReduceInto(dst, squares.Data(), positionOf, backend.Sum)
	})
	return op.Try(s, func() (backend.Weights, error) { return s.Backend().Pack(sums.Data(), volume, 1) })
}

// Through sets out to the convolution of x through any map, plus a bias that may be nil. It returns the
// first error of s so far.
func Through(s *op.Scratch, out, x, w, bias *op.Value, m backend.Map, groups int) error {
	packed := packing{groups: groups}.of(s, w, x.DType())
	e := s.Scaling(nil, bias)
	return s.Do(func() error { return s.Backend().Conv(s.Ctx, out.Data(), x.Data(), packed.plain, m, e) })
}

// WeightGradient returns that of w, in a convolution of x through m.
func WeightGradient(p *op.Pullback, w *op.Value, x backend.Matrix, dy *op.Value, m backend.Map, groups int) *op.Value {
	return p.Like(w, func(dst backend.Matrix) error {
		return p.Backend().WeightGradient(p.Ctx, dst, x, dy.Data(), m, groups)
	})
}

// GiveInput gives the first operand its gradient. That is the forward kernel on the inverted map, with each
// position's weights transposed, in the dtype of dy. reversed says that the map has its positions in reverse.
func GiveInput(p *op.Pullback, w, dy *op.Value, inverted func() backend.Map, groups int, reversed bool) {
	convolve := func(dst backend.Matrix, e backend.Epilogue) error {
		groupIn, groupOut := dst.Cols/groups, w.Channels()/groups
		volume := w.Data().Rows / groupIn
		swapped := p.Matrix(volume, groupOut*groups*groupIn, func(dst backend.Matrix) error {
			return p.PermuteInto(dst, w.Data(), []int{volume, groupIn, groups, groupOut}, 0, 3, 2, 1)
		})
		if reversed {
			forwards, positions := swapped, op.Try(p.Scratch, func() (*op.Value, error) { return countdown(p.Out.Support(), volume) })
			swapped = p.Like(forwards, func(dst backend.Matrix) error { return p.Backend().Gather(dst, forwards.Data(), positions.Data(), 0) })
		}
		swapped = p.As(swapped, dy.DType())
		m := inverted()
		packed := op.Try(p.Scratch, func() (backend.Weights, error) {
			return p.Backend().Pack(op.Reshaped(swapped.Data(), volume*groupOut, groups*groupIn), volume, groups)
		})
		if p.Err != nil {
			return p.Err
		}
		defer packed.Free()
		return p.Backend().Conv(p.Ctx, dst, dy.Data(), packed, m, e)
	}
	x := p.In[0].Data()
	if dy.DType() == x.DType {
		p.Accumulate(0, convolve)
		return
	}
	p.Give(0, func() *op.Value {
		return p.MatrixOf(dy.DType(), x.Rows, x.Cols, func(dst backend.Matrix) error { return convolve(dst, backend.Epilogue{}) })
	})
}

// countdown returns a column from n-1 down to 0. The layers on some cells share it, since a card can have only so
// many uploads under way.
func countdown(on *op.Support, n int) (*op.Value, error) {
	type from int
	return op.Derive(on, on, from(n), func() (*op.Value, error) {
		rows := op.Counting(n)
		slices.Reverse(rows)
		return op.UploadRows(on.Device(), rows)
	})
}
