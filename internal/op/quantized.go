package op

import (
	"cmp"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/quant"
)

// Scheme is tensor.Scheme.
type Scheme struct {
	Kind       SchemeKind    `json:"encoding"`
	PerChannel bool          `json:"per_channel"`
	GroupSize  int           `json:"group_size"`
	ScaleType  backend.DType `json:"scale_dtype,omitzero"`
}

// SchemeKind is a way to encode values.
type SchemeKind string

// The kinds.
const (
	SymmetricInt8 SchemeKind = "symmetric int8"
	AffineInt8    SchemeKind = "affine int8"
	PackedInt4    SchemeKind = "packed int4"
	PackedInt8    SchemeKind = "packed int8"
)

// Quantized is what a quantized value is made of. The value itself has the shape
// of what it stands for, and the dtype and memory of its codes.
type Quantized struct {
	Scheme                 Scheme
	Codes, Scales, Offsets *Value
}

// Quantized returns the parts of v, or nil if it is not quantized.
func (v *Value) Quantized() *Quantized {
	if v == nil {
		return nil
	}
	return v.quantized
}

func (q *Quantized) value(shape []int) *Value {
	t := q.Codes.typ
	t.Shape = shape
	return &Value{typ: t, data: q.Codes.data, quantized: q}
}

func (s Scheme) packing(shape []int) (p quant.Packing, packed bool) {
	bits := map[SchemeKind]int{PackedInt4: 4, PackedInt8: 8}[s.Kind]
	if bits == 0 || len(shape) < 2 || len(shape) > 3 {
		return quant.Packing{Bits: bits}, bits != 0
	}
	shape = append([]int{1}, shape...)[len(shape)-2:]
	return quant.Packing{Volume: shape[0], Cin: shape[1], Cout: shape[2], Bits: bits, Group: s.GroupSize}, true
}

// complete checks s for a shape, and fills in its defaults.
func (s Scheme) complete(shape []int) (Scheme, error) {
	const maxGroup = 1 << 12
	p, packed := s.packing(shape)
	if packed {
		s.GroupSize, s.ScaleType = cmp.Or(s.GroupSize, 32), cmp.Or(s.ScaleType, backend.Float16)
	}
	s.ScaleType = cmp.Or(s.ScaleType, backend.Float32)
	switch {
	case slices.Contains(shape, 0), packed && p.Volume == 0:
		return s, fault.New(fault.ErrShape, "%s cannot encode shape %s: it must have values and, if packed, be (Cin,Cout) or (V,Cin,Cout)", s.Kind, FormatShape(shape))
	case !packed && s.Kind != SymmetricInt8 && s.Kind != AffineInt8:
		return s, fault.New(fault.ErrArgument, "%q is not a kind of quantization", s.Kind)
	case !packed && (s.GroupSize != 0 || s.ScaleType != backend.Float32):
		return s, fault.New(fault.ErrArgument, "%s has no groups, and float32 scales", s.Kind)
	case packed && (s.PerChannel || s.GroupSize < 1 || s.GroupSize > maxGroup || s.GroupSize*p.Bits%32 != 0):
		return s, fault.New(fault.ErrArgument, "%s is scaled by groups, whose size must be a multiple of %d up to %d", s.Kind, 32/p.Bits, maxGroup)
	case s.ScaleType != backend.Float32 && s.ScaleType != backend.Float16:
		return s, fault.New(fault.ErrDType, "scales are float16 or float32, not %v", s.ScaleType)
	}
	return s, nil
}

// Quantize encodes v on the host.
func Quantize(v *Value, s Scheme) (_ *Value, err error) {
	if err := ExpectFloats(v, "tensor"); err != nil {
		return nil, err
	}
	values, err := DownloadAs[float32](v)
	if err != nil {
		return nil, err
	}
	d, shape := v.typ.Device, v.typ.Shape
	s, err = s.complete(shape)
	if err := cmp.Or(err, quant.CheckFinite(values)); err != nil {
		return nil, err
	}
	q := &Quantized{Scheme: s}
	var scales, offsets []float32
	scaleShape := []int{1}
	if p, packed := s.packing(shape); packed {
		var words []uint32
		words, scales, offsets = p.Encode(values)
		scaleShape = p.ScaleShape()
		q.Codes, err = Upload(Type{Device: d, DType: backend.Int32, Shape: p.CodeShape()}, words)
	} else {
		if s.PerChannel {
			scaleShape[0] = v.typ.Channels()
		}
		var codes []int8
		codes, scales, offsets = quant.EncodeInt8(values, scaleShape[0], s.Kind == AffineInt8)
		q.Codes, err = Upload(Type{Device: d, DType: backend.Int8, Shape: shape}, codes)
	}
	const maxFloat16 = 65504
	if s.ScaleType == backend.Float16 && max(slices.Max(values), -slices.Min(values)) > maxFloat16 {
		err = fault.New(fault.ErrRange, "the values are too large for float16 scales: ask for float32 ones")
	}
	t := Type{Device: d, DType: s.ScaleType, Shape: scaleShape}
	var errScales, errOffsets error
	q.Scales, errScales = UploadFloats(t, scales)
	q.Offsets, errOffsets = UploadFloats(t, offsets)
	if err := cmp.Or(err, errScales, errOffsets); err != nil {
		return nil, err
	}
	return q.value(shape), nil
}

// Parts checks s for a tensor of the given shape, and returns the type of its codes, and that of its scales
// and its offsets.
func (s Scheme) Parts(d *Device, shape []int) (codes, scales Type, err error) {
	if s, err = s.complete(shape); err != nil {
		return codes, scales, err
	}
	codes = Type{Device: d, DType: backend.Int8, Shape: shape}
	scales = Type{Device: d, DType: s.ScaleType, Shape: []int{1}}
	if p, packed := s.packing(shape); packed {
		codes.DType = backend.Int32
		codes.Shape = p.CodeShape()
		scales.Shape = p.ScaleShape()
	} else if s.PerChannel {
		scales.Shape[0] = codes.Channels()
	}
	return codes, scales, nil
}

// Assemble takes over the parts of a quantized value, which have the types that Parts gives. If the codes
// are traced, so is the result.
func (s Scheme) Assemble(shape []int, codes, scales, offsets *Value) *Value {
	s, _ = s.complete(shape) // Parts has checked it
	v := (&Quantized{s, codes, scales, offsets}).value(shape)
	v.recorder, v.id = codes.Symbol()
	return v
}

// dequantize decodes v on the host.
func dequantize(v *Value, dtype backend.DType) (*Value, error) {
	q := v.quantized
	codes, errCodes := Download[int8](q.Codes)
	scales, errScales := DownloadAs[float32](q.Scales)
	offsets, errOffsets := DownloadAs[float32](q.Offsets)
	t := Type{Device: v.typ.Device, DType: dtype, Shape: v.typ.Shape}
	if err := cmp.Or(errCodes, errScales, errOffsets); err != nil {
		return nil, err
	}
	if p, packed := q.Scheme.packing(t.Shape); packed {
		return UploadFloats(t, p.Decode(hostmem.As[uint32](codes), scales, offsets))
	}
	return UploadFloats(t, quant.DecodeInt8(codes, scales, offsets))
}

func (q *Quantized) to(d *Device) (*Quantized, error) {
	codes, errCodes := To(q.Codes, d)
	scales, errScales := To(q.Scales, d)
	offsets, errOffsets := To(q.Offsets, d)
	return &Quantized{q.Scheme, codes, scales, offsets}, cmp.Or(errCodes, errScales, errOffsets)
}
