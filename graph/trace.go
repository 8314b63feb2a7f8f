package graph

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/tree"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/tensor"
)

// ErrTrace marks a function that cannot be recorded, usually because it looks at
// the data. Test for it with [errors.Is].
var ErrTrace = fault.ErrTrace

// Input describes a tensor that a graph takes. It may have any number of rows.
type Input struct {
	// Name is "x", "x_1" and so on if it is left out.
	Name string
	// Device holds the weights that the traced module uses.
	Device *tensor.Device
	// Channels is the second dimension. With 0, a dense input has only one.
	Channels int
	// DType is float32 if it is left out.
	DType tensor.DType
	// Stride is 1 on every axis if it is left out. A dense input has none.
	Stride [3]int
	// Size has the dimensions after the second, up to the first 0: the height and the width of an image.
	Size [3]int
}

var (
	sparseType = reflect.TypeFor[*lattice.Tensor]()
	denseType  = reflect.TypeFor[*tensor.Tensor]()
	errorType  = reflect.TypeFor[error]()
)

// Trace calls the Forward method of module once, and records what it does to its
// arguments. Other tensors that it uses become constants. module may also be a function.
//
// Forward takes a *lattice.Tensor or a *tensor.Tensor for each input. It returns any
// number of those, or of slices of them, and then an error. The arguments have no data:
// reading their cells, their features or even their number of rows is an [ErrTrace],
// since the graph has to hold for every input.
//
// Each call of a module inside becomes a call of a subgraph, named by the fields that
// lead to it: see nn.Enter. Any number of goroutines can trace one module at once.
func Trace(module any, inputs ...Input) (*Graph, error) {
	forward, err := forwardOf(module, len(inputs))
	if err != nil {
		return nil, err
	}
	typed, names := make([]ir.Input, len(inputs)), tree.Names{}
	for i, in := range inputs {
		typed[i].Name = names.Claim(cmp.Or(in.Name, "x"))
		if typed[i].Type, err = in.typeAs(forward.Type().In(i)); err != nil {
			return nil, fmt.Errorf("input %s: %w", typed[i].Name, err)
		}
	}
	g, err := ir.Record(module, typed, func(_ *ir.Recorder, symbols []*op.Value) (outputs []*op.Value, err error) {
		err = tree.Call(module, func() error {
			outputs, err = call(forward, symbols)
			return err
		})
		return outputs, err
	})
	if err == nil {
		err = g.Verify()
	}
	if err != nil {
		return nil, err
	}
	return (*Graph)(ir.Wrap(g)), nil
}

func isTensor(t reflect.Type) bool { return t == sparseType || t == denseType }

func forwardOf(module any, inputs int) (reflect.Value, error) {
	forward := reflect.ValueOf(module)
	if tree.IsNil(module) {
		return forward, fault.New(fault.ErrArgument, "the module to trace is nil")
	}
	if method := forward.MethodByName("Forward"); method.IsValid() {
		forward = method
	}
	t := forward.Type()
	if t.Kind() != reflect.Func {
		return forward, fault.New(fault.ErrArgument, "%v is not a function, and has no Forward method; a pointer to it may have", t)
	}
	results := slices.Collect(t.Outs())
	fits := t.NumIn() > 0 && len(results) > 1 && results[len(results)-1] == errorType
	for parameter := range t.Ins() {
		fits = fits && isTensor(parameter)
	}
	for i := 0; fits && i < len(results)-1; i++ {
		fits = isTensor(results[i]) || results[i].Kind() == reflect.Slice && isTensor(results[i].Elem())
	}
	switch {
	case !fits:
		return forward, fault.New(fault.ErrArgument, "%v cannot be traced: wrap it in a function that takes tensors, and returns tensors and an error", t)
	case t.NumIn() != inputs:
		return forward, fault.New(fault.ErrArgument, "the module takes %d inputs, but %d are described", t.NumIn(), inputs)
	}
	return forward, nil
}

func (in Input) typeAs(parameter reflect.Type) (op.Type, error) {
	t := op.Type{Device: (*op.Device)(in.Device), DType: backend.DType(cmp.Or(in.DType, tensor.Float32)), Shape: []int{in.Channels}}
	for axis := 0; axis < len(in.Size) && in.Size[axis] != 0; axis++ {
		t.Shape = append(t.Shape, in.Size[axis])
	}
	layout := op.Layout{Stride: cmp.Or(in.Stride, [3]int{1, 1, 1})}
	switch err := cmp.Or(t.Check(), layout.Check()); {
	case err != nil:
		return t, err
	case in.Size != [3]int{} && (parameter != denseType || in.Channels == 0):
		return t, fault.New(fault.ErrShape, "only a dense tensor with channels has a size")
	case parameter == denseType && in.Channels == 0:
		return t.Dense(op.Any), nil
	case parameter == denseType:
		return t.Dense(append([]int{op.Any}, t.Shape...)...), op.CheckDense(t.Shape...)
	case in.Channels < 1:
		return t, fault.New(fault.ErrShape, "it has no channels, and a sparse tensor needs at least one")
	case !t.DType.IsFloat():
		return t, fault.New(fault.ErrDType, "a sparse tensor must be floating point, not %v", t.DType)
	}
	return op.Sparse(op.NewSupport(t.Device, nil, layout), t.DType, in.Channels), nil
}

func call(forward reflect.Value, symbols []*op.Value) (outputs []*op.Value, err error) {
	arguments := make([]reflect.Value, len(symbols))
	for i, v := range symbols {
		arguments[i] = reflect.ValueOf(ir.Public(v))
	}
	results := forward.Call(arguments)
	if err, _ = results[len(results)-1].Interface().(error); err != nil {
		return nil, err
	}
	for _, result := range results[:len(results)-1] {
		if result.Kind() != reflect.Slice {
			outputs = append(outputs, ir.Unwrap(result.Interface()))
			continue
		}
		for _, v := range result.Seq2() {
			outputs = append(outputs, ir.Unwrap(v.Interface()))
		}
	}
	if len(outputs) == 0 {
		return nil, fault.New(fault.ErrArgument, "the module returned no tensors")
	}
	return outputs, nil
}
