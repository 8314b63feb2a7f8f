package op

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
)

// Type is all that is known of a value before its features are computed.
type Type struct {
	Device  *Device
	DType   backend.DType
	Shape   []int    // never modified; a traced value has Any rows
	Support *Support // the cells of a sparse value's rows; nil if it is dense
}

// Sparse returns the type of features on s.
func Sparse(s *Support, dtype backend.DType, channels int) Type {
	return Type{s.device, dtype, []int{s.Rows(), channels}, s}
}

// Matrix returns the size of the value as a matrix: the last dimension is the
// columns, and all the others are the rows.
func (t Type) Matrix() (rows, cols int) {
	rows, cols = 1, 1
	for _, n := range t.Shape {
		rows, cols = rows*cols, n
	}
	return rows, cols
}

// Channels returns the last dimension.
func (t Type) Channels() int {
	_, cols := t.Matrix()
	return cols
}

// Bytes returns the size of the value's data.
func (t Type) Bytes() int {
	rows, cols := t.Matrix()
	return rows * cols * t.DType.Size()
}

// Check validates a type that a caller has spelled out.
func (t Type) Check() error {
	if err := t.Device.Check(); err != nil {
		return err
	}
	bytes := t.DType.Size()
	if bytes == 0 {
		return fault.New(fault.ErrDType, "%v is not a dtype", t.DType)
	}
	for _, n := range t.Shape {
		if n < 0 || n > math.MaxInt>>1/bytes {
			return fault.New(fault.ErrShape, "shape %v is negative or too large", t.Shape)
		}
		bytes *= max(n, 1)
	}
	return nil
}

func (t Type) String() string { return t.DType.String() + formatShape(t.Shape) }

func formatShape(shape []int) string {
	parts := make([]string, len(shape))
	for i, n := range shape {
		if parts[i] = strconv.Itoa(n); n == Any {
			parts[i] = "?"
		}
	}
	return "(" + strings.Join(parts, ",") + ")"
}

// Value is a dense or sparse tensor. Once it is handed to a user it never changes.
type Value struct {
	typ  Type
	data backend.Matrix

	recorder Recorder // set, in place of data, while the value is traced
	id       int      // the recorder's name for it

	quantized *Quantized
	derived   cache // other forms of the data, such as packed weights
}

// NewValue gives data a type. data may be absent, and bound later.
func NewValue(t Type, data backend.Matrix) *Value { return &Value{typ: t, data: data} }

// NewSymbol returns a value with no data, whose uses go to r.
func NewSymbol(t Type, r Recorder, id int) *Value { return &Value{typ: t, recorder: r, id: id} }

// Alloc returns a value with arbitrary contents.
func Alloc(t Type) (*Value, error) {
	v := &Value{typ: t}
	if err := v.alloc(); err != nil {
		return nil, err
	}
	return v, nil
}

func (v *Value) alloc() (err error) {
	rows, cols := v.typ.Matrix()
	v.data, err = backend.NewMatrix(v.backend(), v.typ.DType, rows, cols)
	return err
}

// Type returns the value's type, which for nil is the zero Type.
func (v *Value) Type() Type {
	if v == nil {
		return Type{}
	}
	return v.typ
}

// Data returns the value's memory, which for nil is absent.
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
	return slices.Clone(v.Type().Shape)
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

// Free gives back the value's memory, but not its cells. v may be nil.
func (v *Value) Free() {
	if v == nil {
		return
	}
	if v.data.Present() {
		v.data.Free()
		v.data.Buffer.Guard().WhenIdle(v.derived.free)
	}
	if q := v.quantized; q != nil {
		q.Scales.Free()
		q.Offsets.Free()
	}
}

func (v *Value) backend() backend.Backend { return v.typ.Device.backend }
