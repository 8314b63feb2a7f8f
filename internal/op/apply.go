package op

import (
	"cmp"
	"context"
	"fmt"
)

// Recorder receives the operators that are applied to the values it issued.
type Recorder interface {
	// Record is called in place of running o.
	Record(o Op, in []*Value, out Type) (*Value, error)
	// Fail spoils the recording, from a call that cannot return an error itself.
	Fail(err error)
	// Enter starts a call of a module, and replaces the traced values in `in` with the
	// call's own. byParent says that the module may announce the same call itself.
	Enter(module any, in []*Value, byParent bool) (leave func())
}

// Apply runs o now, or hands it to the recorder of its operands.
func Apply(o Op, in ...*Value) (*Value, error) { return apply(context.Background(), o, in) }

func apply(ctx context.Context, o Op, in []*Value) (*Value, error) {
	t, err := Infer(o, in)
	if err != nil {
		return nil, err
	}
	if r := recorderOf(in); r != nil {
		return r.Record(o, in, t)
	}
	return Run(ctx, o, in, t)
}

// Infer is o.Infer, after the checks that all operators share.
func Infer(o Op, in []*Value) (t Type, err error) {
	defer Hold(in...).Release()
	err = cmp.Or(Require(in[0], "input"), SameDevice(in...))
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

// Run computes a result in memory of its own. t is from Infer.
func Run(ctx context.Context, o Op, in []*Value, t Type) (*Value, error) {
	defer Hold(in...).Release()
	out, err := run(ctx, o, in, t)
	if err != nil {
		return nil, fmt.Errorf("%v: %w", o, err)
	}
	return out, nil
}

func run(ctx context.Context, o Op, in []*Value, t Type) (*Value, error) {
	// The operands and the result's cells may have been freed since Infer.
	if err := cmp.Or(SameDevice(in...), Require(&Value{typ: t}, "result")); err != nil {
		return nil, err
	}
	switch o := o.(type) {
	case SelfSized:
		return o.Build(ctx, in)
	case Composite:
		return Expand(ctx, o, in)
	}
	out, err := Alloc(t)
	if err != nil {
		return nil, err
	}
	if err := o.(Kernel).Forward(ctx, out, in); err != nil {
		out.Free()
		return nil, err
	}
	return out, nil
}

// Expand applies the operators that o is written with.
func Expand(ctx context.Context, o Composite, in []*Value) (*Value, error) {
	s := NewScratch(ctx, in[0])
	defer s.Free()
	out := o.Expand(s, in)
	if s.Err != nil {
		return nil, s.Err
	}
	s.spare(out)
	return out, nil
}

// StandIn returns a value with no data. An operator that is applied to it is checked, and gives another.
func StandIn(t Type) *Value { return NewSymbol(t, dryRun{}, 0) }

// InferComposite expands o on stand-ins.
func InferComposite(o Composite, in []*Value) (Type, error) {
	standIns := make([]*Value, len(in))
	for i, v := range in {
		if v != nil {
			standIns[i] = StandIn(v.typ)
			standIns[i].quantized = v.quantized
		}
	}
	out, err := Expand(context.Background(), o, standIns)
	return out.Type(), err
}

// dryRun is a Recorder that keeps nothing.
type dryRun struct{}

func (dryRun) Record(_ Op, _ []*Value, t Type) (*Value, error) { return StandIn(t), nil }
func (dryRun) Fail(error)                                      {}
func (dryRun) Enter(any, []*Value, bool) func()                { return func() {} }

// Enter is Recorder.Enter for the recorder of the values, if they have one.
func Enter(module any, in []*Value, byParent bool) (leave func()) {
	if r := recorderOf(in); r != nil {
		return r.Enter(module, in, byParent)
	}
	return func() {}
}

// Traced reports whether any of the values is being traced, and so has no data.
func Traced(values ...*Value) bool { return recorderOf(values) != nil }

func recorderOf(values []*Value) Recorder {
	for _, v := range values {
		if r, _ := v.Symbol(); r != nil {
			return r
		}
	}
	return nil
}
