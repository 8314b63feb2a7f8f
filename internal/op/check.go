package op

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
)

// In these checks, name is what the caller knows a value as.

// ErrNil marks an error about a tensor or a layer that is nil.
var ErrNil = errors.New("nil")

// Require checks that v is there to be used.
func Require(v *Value, name string) error {
	switch {
	case v == nil || v.typ.Device == nil:
		return fmt.Errorf("%w: the %s is %w or was never initialized", fault.ErrArgument, name, ErrNil)
	case v.data.Freed():
		return fault.New(fault.ErrArgument, "the %s has been freed", name)
	case v.typ.Support.Freed():
		return fault.New(fault.ErrArgument, "the cells of the %s have been freed", name)
	}
	return v.typ.Device.Check()
}

// RequireData is Require for a value that must not be traced.
func RequireData(v *Value, name string) error {
	if err := Require(v, name); err != nil {
		return err
	}
	if v.recorder != nil {
		return fault.New(fault.ErrTrace, "the %s has no data while it is traced; a traced function cannot depend on data", name)
	}
	return nil
}

// SameDevice checks that the values that are present are usable, and share a device.
func SameDevice(values ...*Value) error {
	var first *Device
	for _, v := range values {
		if v == nil {
			continue
		}
		switch err := Require(v, "operand"); {
		case err != nil:
			return err
		case first == nil:
			first = v.typ.Device
		case v.typ.Device != first:
			return fault.New(fault.ErrDevice, "the operands are on two devices, %s and %s, opened separately: move one with To",
				first.backend.Info().Name, v.Backend().Info().Name)
		}
	}
	return nil
}

// Expect checks that v holds data of one dtype and, if any is given, one shape.
func Expect(v *Value, name string, dtype backend.DType, shape ...int) error {
	return cmp.Or(RequireData(v, name), ExpectType(v, name, dtype, shape...))
}

// ExpectPlain checks that v is there, and is not quantized.
func ExpectPlain(v *Value, name string) error {
	if err := Require(v, name); err != nil {
		return err
	}
	if v.quantized != nil {
		return fault.New(fault.ErrDType, "the %s is quantized: cast it to a float type first", name)
	}
	return nil
}

// ExpectType is Expect, but allows traced values.
func ExpectType(v *Value, name string, dtype backend.DType, shape ...int) error {
	if err := ExpectPlain(v, name); err != nil {
		return err
	}
	if v.typ.DType != dtype {
		return fault.New(fault.ErrDType, "the %s must be %v, not %v", name, dtype, v.typ.DType)
	}
	return ExpectShape(v, name, shape...)
}

// ExpectShape checks the shape of v, if one is given.
func ExpectShape(v *Value, name string, shape ...int) error {
	fits := func(got, want int) bool { return want == Any || got == want }
	if len(shape) > 0 && !slices.EqualFunc(v.Dims(), shape, fits) {
		return fault.New(fault.ErrShape, "the %s must be %s, not %s", name, FormatShape(shape), FormatShape(v.Dims()))
	}
	return nil
}

// ExpectFloats is ExpectType for any float dtype.
func ExpectFloats(v *Value, name string, shape ...int) error {
	if err := Require(v, name); err != nil {
		return err
	}
	if !v.typ.DType.IsFloat() {
		return fault.New(fault.ErrDType, "the %s must be floating point, not %v", name, v.typ.DType)
	}
	return ExpectShape(v, name, shape...)
}

// ExpectChannels checks that v is rows of at least one floating-point channel.
func ExpectChannels(v *Value, name string) error {
	if err := ExpectFloats(v, name, Any, Any); err != nil {
		return err
	}
	if v.Channels() == 0 {
		return fault.New(fault.ErrShape, "there are no channels in the %s", name)
	}
	return nil
}

// ExpectPerChannel checks an optional vector with a value for each channel.
func ExpectPerChannel(v *Value, name string, channels int) error {
	if v == nil {
		return nil
	}
	return ExpectFloats(v, name, channels)
}

// ExpectCells checks that v is sparse. It is enough for an operand that only lends its cells.
func ExpectCells(v *Value, name string) error {
	if err := Require(v, name); err != nil {
		return err
	}
	if v.typ.Support == nil {
		return fault.New(fault.ErrArgument, "the %s is dense, and must be a sparse tensor", name)
	}
	return nil
}

// ExpectSparse checks that v is sparse, and has features.
func ExpectSparse(v *Value, name string) error {
	if err := ExpectCells(v, name); err != nil {
		return err
	}
	if v.Channels() == 0 {
		return fault.New(fault.ErrShape, "there are no channels in the %s", name)
	}
	return nil
}

// ExpectDense checks that v is not sparse, and has dimensions that a back end can walk.
func ExpectDense(v *Value, name string) error {
	if err := ExpectPlain(v, name); err != nil {
		return err
	}
	if v.typ.Support != nil {
		return fault.New(fault.ErrArgument, "the %s is sparse: take its features", name)
	}
	return CheckRank(len(v.typ.Shape))
}

// CheckRank checks a number of dimensions.
func CheckRank(rank int) error {
	if rank < 1 || rank > backend.MaxRank {
		return fault.New(fault.ErrShape, "%d dimensions: there can be from 1 to %d", rank, backend.MaxRank)
	}
	return nil
}

// ExpectTarget checks an optional operand that only lends its cells.
func ExpectTarget(v *Value) error {
	if v == nil {
		return nil
	}
	return ExpectCells(v, "target")
}

// ExpectIndices checks that v is int32 or int64.
func ExpectIndices(v *Value, name string, shape ...int) error {
	if v.DType() == backend.Int64 {
		return ExpectType(v, name, backend.Int64, shape...)
	}
	return ExpectType(v, name, backend.Int32, shape...)
}

// SameDType checks that two values have one dtype.
func SameDType(a, b *Value, aName, bName string) error {
	if a.DType() != b.DType() {
		return fault.New(fault.ErrDType, "the %s is %v but the %s is %v: cast one", aName, a.DType(), bName, b.DType())
	}
	return nil
}

// MixableDTypes is SameDType, but lets a vector have any float dtype, as a bias may.
func MixableDTypes(left, right *Value) error {
	hasVector := min(len(left.Dims()), len(right.Dims())) == 1
	if hasVector && left.DType().IsFloat() && right.DType().IsFloat() {
		return nil
	}
	return SameDType(left, right, "left operand", "right one")
}

// SameRows compares the first dimensions, where both are known.
func SameRows(a, b *Value, aName, bName string) error {
	if m, n := a.Dims()[0], b.Dims()[0]; !Agree(m, n) {
		return fault.New(fault.ErrShape, "the %s have %d rows, but the %s have %d", aName, m, bName, n)
	}
	return nil
}

// SameStride checks that two sets of cells are on one level.
func SameStride(a, b *Support) error {
	if a.layout.Stride != b.layout.Stride {
		return fault.New(fault.ErrArgument, "the operands have strides %v and %v: bring them to one level", a.layout.Stride, b.layout.Stride)
	}
	return nil
}

// OneOf checks an attribute that is a word.
func OneOf[T comparable](name string, value T, choices ...T) error {
	if !slices.Contains(choices, value) {
		return fault.New(fault.ErrArgument, "there is no %s named %q: choose from %v", name, fmt.Sprint(value), choices)
	}
	return nil
}
