package op

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
)

// Any stands for a dimension of any size in Expect.
const Any = -1

// ErrNil marks an error about a tensor or a layer that is nil.
var ErrNil = errors.New("nil")

// Require checks that v is there to be used. name is what the caller knows it as.
func Require(v *Value, name string) error {
	switch {
	case v == nil || v.typ.Device == nil:
		return fmt.Errorf("%w: the %s is %w or was never initialized", fault.ErrArgument, name, ErrNil)
	case v.data.Freed():
		return fault.New(fault.ErrArgument, "the %s has been freed", name)
	case v.typ.Support.isFreed():
		return fault.New(fault.ErrArgument, "the cells of the %s have been freed", name)
	}
	return v.typ.Device.Check()
}

// Expect checks that v holds data of one dtype and, if any is given, one shape.
func Expect(v *Value, name string, dtype backend.DType, shape ...int) error {
	return cmp.Or(requireData(v, name), expectType(v, name, dtype, shape...))
}

// expectType is Expect, but allows traced values.
func expectType(v *Value, name string, dtype backend.DType, shape ...int) error {
	if err := Require(v, name); err != nil {
		return err
	}
	if v.quantized != nil {
		return fault.New(fault.ErrDType, "the %s is quantized: cast it to a float type first", name)
	}
	if v.typ.DType != dtype {
		return fault.New(fault.ErrDType, "the %s must be %v, not %v", name, dtype, v.typ.DType)
	}
	if len(shape) == 0 {
		return nil
	}
	return expectShape(v, name, shape...)
}

func requireData(v *Value, name string) error {
	if err := Require(v, name); err != nil {
		return err
	}
	if v.recorder != nil {
		return fault.New(fault.ErrTrace, "the %s has no data while it is traced; a traced function cannot depend on data", name)
	}
	return nil
}

func expectShape(v *Value, name string, shape ...int) error {
	if !slices.EqualFunc(v.typ.Shape, shape, func(got, want int) bool { return want == Any || got == want }) {
		return fault.New(fault.ErrShape, "the %s must be %s, not %s", name, formatShape(shape), formatShape(v.typ.Shape))
	}
	return nil
}

// expectFloats is Expect for any float dtype, and allows traced values.
func expectFloats(v *Value, name string, shape ...int) error {
	if err := Require(v, name); err != nil {
		return err
	}
	if !v.typ.DType.IsFloat() {
		return fault.New(fault.ErrDType, "the %s must be floating point, not %v", name, v.typ.DType)
	}
	if len(shape) == 0 {
		return nil
	}
	return expectShape(v, name, shape...)
}

// expectPerChannel checks an optional vector with a value for each channel.
func expectPerChannel(v *Value, name string, channels int) error {
	if v == nil {
		return nil
	}
	return expectFloats(v, name, channels)
}

func expectSparse(v *Value, name string) error {
	if err := Require(v, name); err != nil {
		return err
	}
	if v.typ.Support == nil {
		return fault.New(fault.ErrArgument, "the %s is dense, and must be a sparse tensor", name)
	}
	return nil
}

// expectTarget checks an optional operand that only lends its cells.
func expectTarget(v *Value) error {
	if v == nil {
		return nil
	}
	return expectSparse(v, "target")
}

func expectIndices(v *Value) error {
	if v.Type().DType == backend.Int64 {
		return Require(v, "indices")
	}
	return expectType(v, "indices", backend.Int32)
}

func sameDType(a, b *Value, aName, bName string) error {
	if a.typ.DType != b.typ.DType {
		return fault.New(fault.ErrDType, "the %s is %v but the %s is %v: cast one", aName, a.typ.DType, bName, b.typ.DType)
	}
	return nil
}

// sameRows compares the first dimensions, where both are known.
func sameRows(a, b *Value, aName, bName string) error {
	if m, n := a.typ.Shape[0], b.typ.Shape[0]; m != n && m != Any && n != Any {
		return fault.New(fault.ErrShape, "the %s have %d rows, but the %s have %d", aName, m, bName, n)
	}
	return nil
}

// ExpectFeatures checks that v holds that many rows of floating-point channels.
func ExpectFeatures(v *Value, rows int) error {
	return cmp.Or(requireData(v, "features"), expectFloats(v, "features", rows, Any), expectChannels(v))
}

func expectChannels(features *Value) error {
	if err := expectFloats(features, "features", Any, Any); err != nil || features.typ.Channels() != 0 {
		return err
	}
	return fault.New(fault.ErrShape, "the features have no channels")
}
