package ref

import (
	"context"
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
)

func encode(dst backend.Matrix, row int, values []float64, e backend.Encoding) {
	codes := backend.Host[uint8](dst.Row(row))
	for c, v := range values {
		codes[c] = 0
		if code := math.RoundToEven(float64(float32(float32(v)*e.Scale[c]) + e.Zero[c])); code > 0 {
			codes[c] = uint8(min(code, math.MaxUint8))
		}
	}
}

// Encode implements backend.Integer.
func (*Backend) Encode(dst, src backend.Matrix, e backend.Encoding) error {
	for i := range dst.Rows {
		encode(dst, i, load(src, i), e)
	}
	return nil
}

type weightCodes struct {
	codes []int8
	zeros []uint8
}

func (weightCodes) Free() {}

// PackCodes implements backend.Integer.
func (*Backend) PackCodes(w []int8, _ int, zeros []uint8) (backend.Weights, error) {
	return weightCodes{slices.Clone(w), slices.Clone(zeros)}, nil
}

// ConvCodes implements backend.Integer.
func (b *Backend) ConvCodes(ctx context.Context, dst, src backend.Matrix, packed backend.Weights, m backend.Map, e backend.CodeEpilogue) error {
	inputsOf, err := b.inputsOf(m, dst.Rows)
	if err != nil {
		return err
	}
	w := packed.(weightCodes)
	for o := 0; o < dst.Rows && ctx.Err() == nil; o++ {
		sums, values := make([]int64, dst.Cols), make([]float64, dst.Cols)
		for position, i := range inputsOf(o) {
			if i < 0 {
				continue
			}
			for ci, code := range backend.Host[uint8](src.Row(int(i))) {
				for co, weight := range w.codes[(position*src.Cols+ci)*dst.Cols:][:dst.Cols] {
					sums[co] += (int64(code) - int64(w.zeros[ci])) * int64(weight)
				}
			}
		}
		for c, sum := range sums {
			v := float32(float32(sum)*e.Scale[c]) + e.Shift[c]
			if e.Residual.Present() {
				v += float32(float32(backend.Host[uint8](e.Residual.Row(o))[c]) * e.ResidualScale[c])
			}
			values[c] = e.Activation.InFloat32().At(float64(v))
		}
		if dst.DType == backend.Uint8 {
			encode(dst, o, values, e.Encoding)
		} else {
			store(dst, o, values)
		}
	}
	return ctx.Err()
}
