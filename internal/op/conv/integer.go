package conv

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/quant"
)

// These operators come only from compiling a graph to int8, which has checked their operands as
// those of the float operators that they replace.

func init() {
	op.Define(&encode{}, op.Definition{Operands: []string{"x"}, Needs: backend.Integers})
	op.Define(&integerConv{}, op.Definition{Operands: slices.Repeat([]string{op.Fused}, Operands), Needs: backend.Integers})
}

func integers(v *op.Value) backend.Integer { return v.Backend().Core().(backend.Integer) }

// Coding says that code q in channel c stands for (q − Zeros[c])·Scales[c].
type Coding struct {
	Scales []float32
	Zeros  []uint8
}

func (c *Coding) encoding() (e backend.Encoding) {
	for i, scale := range c.Scales {
		e.Scale = append(e.Scale, 1/scale)
		e.Zero = append(e.Zero, float32(c.Zeros[i]))
	}
	return e
}

type encode struct{ backend.Encoding }

// Encode turns float32 features into codes.
func Encode(v *op.Value, c *Coding) (*op.Value, error) { return op.Apply(&encode{c.encoding()}, v) }

func (*encode) String() string { return "encode to 8 bits" }

// RowWise implements op.RowWise.
func (*encode) RowWise([]*op.Value) bool { return true }

// Infer implements op.Op.
func (*encode) Infer(in []*op.Value) (op.Type, error) {
	t := in[0].Type()
	t.DType = backend.Uint8
	return t, op.ExpectFloats(in[0], "input", op.Any, op.Any)
}

// Forward implements op.Kernel.
func (e *encode) Forward(_ context.Context, out *op.Value, in []*op.Value) error {
	return integers(out).Encode(out.Data(), in[0].Data(), e.Encoding)
}

// integerConv is a Conv of codes, with its constants inside it. It has the other operands of one.
type integerConv struct {
	conv     Conv
	weights  backend.Weights
	epilogue backend.CodeEpilogue
	result   backend.DType
}

// Reach implements op.Local.
func (o *integerConv) Reach(axis int, result op.Span) (op.Span, error) {
	return o.conv.Reach(axis, result)
}

// FitsIntegers reports whether c, on these operands, can run on codes.
func (c Conv) FitsIntegers(in []*op.Value) bool {
	terms, _ := in[Weight].Type().Matrix()
	plain := c.Groups == 1 && !c.Normalized && terms <= backend.MaxCodeTerms
	constant := !op.Traced(in[Weight], in[Scale], in[Bias])
	return plain && constant && (in[Residual] == nil || op.Traced(in[Residual]))
}

// ApplyToCodes is c for an input and a residual that are codes. With no coding, the result is float32.
func (c Conv) ApplyToCodes(in []*op.Value, input, residual, result *Coding) (*op.Value, error) {
	cols := in[Weight].Channels()
	w, errWeights := op.DownloadAs[float32](in[Weight])
	scale, errScale := vectorOr(in[Scale], cols, 1)
	shift, errShift := vectorOr(in[Bias], cols, 0)
	if err := cmp.Or(errWeights, errScale, errShift, quant.CheckFinite(w)); err != nil {
		return nil, err
	}
	codes, steps := encodeWeights(w, cols, input.Scales)
	for i, step := range steps {
		scale[i] *= step
	}
	o := &integerConv{conv: c, result: backend.Float32}
	o.epilogue = backend.CodeEpilogue{Scale: scale, Shift: shift, Activation: c.Activation}
	if residual != nil {
		o.epilogue.ResidualScale = residual.Scales
		for i, zero := range residual.Zeros {
			shift[i] -= float32(float32(zero) * residual.Scales[i])
		}
	}
	if result != nil {
		o.epilogue.Encoding = result.encoding()
		o.result = backend.Uint8
	}
	var err error
	if o.weights, err = integers(in[Input]).PackCodes(codes, c.Geometry.Volume(), input.Zeros); err != nil {
		return nil, err
	}
	operands := [Operands]*op.Value{Input: in[Input], Target: in[Target], Residual: in[Residual]}
	return op.Apply(o, operands[:]...)
}

func vectorOr(v *op.Value, n int, absent float32) ([]float32, error) {
	if v == nil {
		return slices.Repeat([]float32{absent}, n), nil
	}
	return op.DownloadAs[float32](v)
}

// encodeWeights folds the input's scales into w, and rounds it with a step for each output channel.
func encodeWeights(w []float32, cols int, inputScales []float32) (codes []int8, steps []float32) {
	steps = make([]float32, cols)
	for row := range len(w) / cols {
		values := w[row*cols:][:cols]
		for c := range values {
			values[c] *= inputScales[row%len(inputScales)]
			steps[c] = max(steps[c], float32(math.Abs(float64(values[c])))/backend.MaxWeightCode)
		}
	}
	codes = make([]int8, len(w))
	for i, v := range w {
		if step := steps[i%cols]; step > 0 {
			code := math.RoundToEven(float64(v / step))
			codes[i] = int8(min(max(code, -backend.MaxWeightCode), backend.MaxWeightCode))
		}
	}
	return codes, steps
}

func (o *integerConv) String() string { return "int8 " + o.conv.String() }

// Infer implements op.Op.
func (o *integerConv) Infer(in []*op.Value) (op.Type, error) {
	return o.conv.result(in, o.result, len(o.epilogue.Scale))
}

// Forward implements op.Kernel.
func (o *integerConv) Forward(ctx context.Context, out *op.Value, in []*op.Value) error {
	m, err := o.conv.kernelMap(in[Input].Support(), out.Support())
	if err != nil {
		return err
	}
	e := o.epilogue
	e.Residual = in[Residual].Data()
	if o.conv.HasShortcuts() {
		return imagesOf(out.Backend()).ConvImageCodes(ctx, out.Data(), in[Input].Data(), o.weights, m, o.conv.layer, e)
	}
	return integers(out).ConvCodes(ctx, out.Data(), in[Input].Data(), o.weights, m, e)
}

// FLOP implements op.Counter.
func (o *integerConv) FLOP(out *op.Value, in []*op.Value) (int64, error) { return o.conv.FLOP(out, in) }

// LikelyRows implements op.Estimator.
func (o *integerConv) LikelyRows(in []*op.Value, rows []float64) float64 {
	return o.conv.LikelyRows(in, rows)
}
