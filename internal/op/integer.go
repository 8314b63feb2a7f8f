package op

import (
	"cmp"
	"context"
	"math"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/quant"
)

// These operators come only from compiling a graph to int8, which has checked their operands as
// those of the float operators that they replace.

// Coding says that code q in channel c stands for (q − Zeros[c])·Scales[c].
type Coding struct {
	Scales []float32
	Zeros  []uint8
}

func (c *Coding) encoding() (e backend.Encoding) {
	for i, scale := range c.Scales {
		e.Scale, e.Zero = append(e.Scale, 1/scale), append(e.Zero, float32(c.Zeros[i]))
	}
	return e
}

// HasIntegers reports whether d runs the operators of this file.
func (d *Device) HasIntegers() bool {
	return d.Backend() != nil && d.Backend().Has(backend.Integers)
}

type encode struct{ backend.Encoding }

// Encode turns float32 features into codes.
func Encode(v *Value, c *Coding) (*Value, error) { return Apply(&encode{c.encoding()}, v) }

func (*encode) String() string { return "encode to 8 bits" }

// Infer implements Op.
func (*encode) Infer(in []*Value) (Type, error) {
	t := in[0].typ
	t.DType = backend.Uint8
	return t, expectFloats(in[0], "input", Any, Any)
}

// Forward implements Op.
func (e *encode) Forward(_ context.Context, out *Value, in []*Value) error {
	return out.backend().Core().(backend.Integer).Encode(out.data, in[0].data, e.Encoding)
}

// IntegerConv is a Conv of codes, with its constants inside it. It has the other operands of one.
type IntegerConv struct {
	conv     Conv
	weights  backend.Weights
	epilogue backend.CodeEpilogue
	result   backend.DType
}

// FitsIntegers reports whether c, on these operands, can become an IntegerConv.
func (c Conv) FitsIntegers(in []*Value) bool {
	terms, _ := in[ConvWeight].typ.Matrix()
	return c.Groups == 1 && !c.Normalized && terms <= backend.MaxCodeTerms &&
		recorderOf([]*Value{in[ConvWeight], in[ConvScale], in[ConvBias]}) == nil &&
		(in[ConvResidual] == nil || in[ConvResidual].recorder != nil)
}

// ApplyToCodes is c for an input and a residual that are codes. With no coding, the result is float32.
func (c Conv) ApplyToCodes(in []*Value, input, residual, result *Coding) (*Value, error) {
	cols := in[ConvWeight].typ.Channels()
	w, errWeights := DownloadAs[float32](in[ConvWeight])
	scale, errScale := vectorOr(in[ConvScale], cols, 1)
	shift, errShift := vectorOr(in[ConvBias], cols, 0)
	if err := cmp.Or(errWeights, errScale, errShift, quant.CheckFinite(w)); err != nil {
		return nil, err
	}
	codes, steps := encodeWeights(w, cols, input.Scales)
	o := &IntegerConv{conv: c, epilogue: backend.CodeEpilogue{Scale: scale, Shift: shift, Activation: c.Activation}, result: backend.Float32}
	for i, step := range steps {
		if scale[i] *= step; residual != nil {
			shift[i] -= float32(float32(residual.Zeros[i]) * residual.Scales[i])
		}
	}
	if residual != nil {
		o.epilogue.ResidualScale = residual.Scales
	}
	if result != nil {
		o.epilogue.Encoding, o.result = result.encoding(), backend.Uint8
	}
	var err error
	if o.weights, err = in[ConvInput].backend().Core().(backend.Integer).PackCodes(codes, c.Geometry.Volume(), input.Zeros); err != nil {
		return nil, err
	}
	operands := [ConvOperands]*Value{ConvInput: in[ConvInput], ConvTarget: in[ConvTarget], ConvResidual: in[ConvResidual]}
	return Apply(o, operands[:]...)
}

func vectorOr(v *Value, n int, absent float32) ([]float32, error) {
	if v != nil {
		return DownloadAs[float32](v)
	}
	values := make([]float32, n)
	for i := range values {
		values[i] = absent
	}
	return values, nil
}

// encodeWeights folds the input's scales into w, and rounds it with a step for each output channel.
func encodeWeights(w []float32, cols int, inputScales []float32) (codes []int8, steps []float32) {
	codes, steps = make([]int8, len(w)), make([]float32, cols)
	for row := range len(w) / cols {
		values, scale := w[row*cols:][:cols], inputScales[row%len(inputScales)]
		for c := range values {
			values[c] *= scale
			steps[c] = max(steps[c], float32(math.Abs(float64(values[c])))/backend.MaxWeightCode)
		}
	}
	for row := range len(w) / cols {
		for c, step := range steps {
			if step > 0 {
				code := math.RoundToEven(float64(w[row*cols+c] / step))
				codes[row*cols+c] = int8(min(max(code, -backend.MaxWeightCode), backend.MaxWeightCode))
			}
		}
	}
	return codes, steps
}

func (o *IntegerConv) String() string { return "int8 " + o.conv.String() }

// Infer implements Op.
func (o *IntegerConv) Infer(in []*Value) (Type, error) {
	return o.conv.result(in, o.result, len(o.epilogue.Scale))
}

// Forward implements Op.
func (o *IntegerConv) Forward(ctx context.Context, out *Value, in []*Value) error {
	m, err := o.conv.kernelMap(in[ConvInput].typ.Support, out.typ.Support)
	if err != nil {
		return err
	}
	e := o.epilogue
	e.Residual = in[ConvResidual].Data()
	return out.backend().Core().(backend.Integer).ConvCodes(ctx, out.data, in[ConvInput].data, o.weights, m, e)
}

// FLOP implements Counter.
func (o *IntegerConv) FLOP(out *Value, in []*Value) (int64, error) { return o.conv.FLOP(out, in) }
