// Package op is the seam between what is computed and when. An operator is
// described once, as an Op; running it now, recording it into a graph and
// running that graph all go through the same description.
//
// The public tensor types are defined on Value, so a public package converts a
// pointer and calls Apply. Their fields stay out of users' reach.
package op

import (
	"cmp"
	"context"
	"fmt"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
)

// Op is an operator with its attributes. An optional operand is a nil Value.
type Op interface {
	// String gives the operator's name and attributes.
	String() string
	// Infer checks the operands and returns the result's type. It reads no
	// features, but on real cells it builds the cells and maps that Forward needs.
	Infer(in []*Value) (Type, error)
	// Forward writes the result into out, which has the type from Infer.
	Forward(ctx context.Context, out *Value, in []*Value) error
}

// Preparer is an Op that runs faster if its constants are converted once.
type Preparer interface {
	// Prepare returns the operands with constants in the form that Forward reads.
	Prepare(in []*Value) ([]*Value, error)
}

// Counter is an Op whose arithmetic counts as useful work.
type Counter interface {
	// FLOP counts a multiply-add as two.
	FLOP(out *Value, in []*Value) (int64, error)
}

// selfSized marks an Op whose result's rows depend on the data in its operands. Its
// Infer gives a traced type, and its Forward replaces that and allocates the result.
type selfSized struct{}

func (selfSized) sizesItself() {}

// SizesItself reports whether the result of o has no size until o has run.
func SizesItself(o Op) bool {
	_, ok := o.(interface{ sizesItself() })
	return ok
}

// RowWise reports whether o makes each row from that row of its first operand alone,
// and so takes a sparse value or its dense features alike.
func RowWise(o Op) bool {
	r, ok := o.(interface{ rowWise() bool })
	return ok && r.rowWise()
}

// Recorder receives the operators that are applied to the values it issued.
type Recorder interface {
	// Record is called in place of Forward.
	Record(o Op, in []*Value, out Type) (*Value, error)
	// Fail spoils the recording, from a call that cannot return an error itself.
	Fail(err error)
	// Enter starts a call of a module, and replaces the traced values in `in` with the
	// call's own. byParent says that the module may announce the same call itself.
	Enter(module any, in []*Value, byParent bool) (leave func())
}

// Apply runs o now, or hands it to the recorder of its operands.
func Apply(o Op, in ...*Value) (*Value, error) {
	o = narrowed(o, in[0])
	t, err := Infer(o, in)
	if err != nil {
		return nil, err
	}
	if r := recorderOf(in); r != nil {
		return r.Record(o, in, t)
	}
	return Run(context.Background(), o, in, t)
}

// Run computes a result in memory of its own. t is from Infer.
func Run(ctx context.Context, o Op, in []*Value, t Type) (_ *Value, err error) {
	out := NewValue(t, backend.Matrix{})
	defer Hold(in...).Release()
	err = cmp.Or(SameDevice(in...), Require(out, "result")) // they may have been freed since Infer
	if err == nil && !SizesItself(o) {
		err = out.alloc()
	}
	if err == nil {
		err = o.Forward(ctx, out, in)
	}
	if err != nil {
		out.Free()
		return nil, fmt.Errorf("%v: %w", o, err)
	}
	return out, nil
}

// Enter is Recorder.Enter for the recorder of the values, if they have one.
func Enter(module any, in []*Value, byParent bool) (leave func()) {
	if r := recorderOf(in); r != nil {
		return r.Enter(module, in, byParent)
	}
	return func() {}
}

func recorderOf(values []*Value) Recorder {
	for _, v := range values {
		if r, _ := v.Symbol(); r != nil {
			return r
		}
	}
	return nil
}

// Infer is o.Infer, after the checks that all operators share.
func Infer(o Op, in []*Value) (t Type, err error) {
	defer Hold(in...).Release()
	if err = Require(in[0], "input"); err == nil {
		err = SameDevice(in...)
	}
	if err == nil {
		t, err = o.Infer(in)
	}
	if err == nil {
		err = checkSize(t)
	}
	if err != nil {
		return Type{}, fmt.Errorf("%v: %w", o, err)
	}
	return t, nil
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
				first.backend.Info().Name, v.typ.Device.backend.Info().Name)
		}
	}
	return nil
}
