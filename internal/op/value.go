package op

import (
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
)

// Value is a dense or sparse tensor. Once it is handed to a user it never changes. Its methods that only
// describe it take nil, for an operand that is absent.
type Value struct {
	typ     Type
	data    backend.Matrix
	results []*Value // of a tuple, in place of data

	recorder Recorder // set, in place of data, while the value is traced
	id       int      // the recorder's name for it

	rowsOf    int // see RowsOf
	quantized *Quantized
	derived   cache // other forms of the data, such as packed weights
}

// NewValue gives data a type. data may be absent, and bound later.
func NewValue(t Type, data backend.Matrix) *Value { return &Value{typ: t, data: data} }

// NewSymbol returns a value with no data, whose uses go to r.
func NewSymbol(t Type, r Recorder, id int) *Value { return &Value{typ: t, recorder: r, id: id} }

// Alloc returns a value with arbitrary contents.
func Alloc(t Type) (*Value, error) {
	rows, cols := t.Matrix()
	data, err := backend.NewMatrix(t.Device.backend, t.DType, rows, cols)
	if err != nil {
		return nil, err
	}
	return NewValue(t, data), nil
}

// Type returns the value's type.
func (v *Value) Type() Type {
	if v == nil {
		return Type{}
	}
	return v.typ
}

// DType returns the type of the elements.
func (v *Value) DType() backend.DType { return v.Type().DType }

// Dims returns the shape, which must not be modified.
func (v *Value) Dims() []int { return v.Type().Shape }

// Channels returns the last dimension.
func (v *Value) Channels() int { return v.Type().Channels() }

// Support returns the cells of a sparse value, or nil.
func (v *Value) Support() *Support { return v.Type().Support }

// Device returns the device that holds the value.
func (v *Value) Device() *Device { return v.Type().Device }

// Backend returns that of the device.
func (v *Value) Backend() backend.Backend { return v.Device().Backend() }

// Data returns the value's memory.
func (v *Value) Data() backend.Matrix {
	if v == nil {
		return backend.Matrix{}
	}
	return v.data
}

// Bind gives the value its memory.
func (v *Value) Bind(data backend.Matrix) { v.data = data }

// Symbol returns a traced value's recorder and id. Other values have no recorder.
func (v *Value) Symbol() (r Recorder, id int) {
	if v == nil {
		return nil, 0
	}
	return v.recorder, v.id
}

// Observe notes that a user has read something that a traced value lacks. A function
// that does so would record only one of its branches.
func (v *Value) Observe(what string) {
	if r, _ := v.Symbol(); r != nil {
		r.Fail(fault.New(fault.ErrTrace, "the %s was read; a traced function cannot depend on data", what))
	}
}

// Shape returns a copy of the shape, for a user.
func (v *Value) Shape() []int {
	v.Observe("number of rows")
	return slices.Clone(v.Dims())
}

// Dense returns the features without their cells. The memory is shared.
func (v *Value) Dense() *Value {
	if v == nil {
		return nil
	}
	t := v.typ
	t.Support = nil
	return &Value{typ: t, data: v.data, recorder: v.recorder, id: v.id}
}

// Columns returns a view of n columns of a dense matrix, starting at first.
func (v *Value) Columns(first, n int) *Value {
	t := v.typ
	t.Shape = []int{v.data.Rows, n}
	return NewValue(t, v.data.Columns(first, n))
}

// Detached returns a value with no data of its own, which keeps only what prepare caches on it.
// prepare sees the data of v.
func (v *Value) Detached(dtype backend.DType, prepare func(*Value) error) (*Value, error) {
	detached := &Value{typ: v.typ, data: v.data, quantized: v.quantized}
	err := prepare(detached)
	detached.typ.DType = dtype
	detached.data = backend.Matrix{}
	detached.quantized = nil
	return detached, err
}

// Free gives back the value's memory, but not its cells. v may be nil.
func (v *Value) Free() {
	if v == nil {
		return
	}
	if v.data.Present() {
		v.data.Free()
		v.data.Buffer.Guard().WhenIdle(v.derived.free)
	}
	for _, result := range v.results {
		result.Free()
	}
	if q := v.quantized; q != nil {
		q.Scales.Free()
		q.Offsets.Free()
	}
}

// Rewritten is for an owner that has changed the memory of v. It returns the value to use from now on, and frees
// what was derived from the old contents.
func (v *Value) Rewritten() *Value {
	v.derived.free()
	return NewValue(v.typ, v.data)
}

// NewCells returns the cells that the result of a SelfSized operator has, and none of its operands.
// Whoever ran the operator frees them.
func NewCells(result *Value, in []*Value) (made []*Support) {
	for _, v := range result.Results() {
		s := v.Support()
		given := slices.ContainsFunc(in, func(operand *Value) bool { return operand.Support() == s })
		if s != nil && !given {
			made = append(made, s)
		}
	}
	return made
}

// Reshaped returns a contiguous matrix with other sides.
func Reshaped(m backend.Matrix, rows, cols int) backend.Matrix {
	m.Rows, m.Cols, m.Stride = rows, cols, cols
	return m
}
