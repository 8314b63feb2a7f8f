package op

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
)

// Any stands for a dimension that is not known while tracing, or that a check allows to have any size.
const Any = -1

// Type is all that is known of a value before its features are computed.
type Type struct {
	Device  *Device
	DType   backend.DType
	Shape   []int    // never modified
	Support *Support // the cells of a sparse value's rows; nil if it is dense
	Results []Type   // of a tuple, which has nothing else but a device
}

// Sparse returns the type of features on s.
func Sparse(s *Support, dtype backend.DType, channels int) Type {
	return Type{Device: s.device, DType: dtype, Shape: []int{s.Rows(), channels}, Support: s}
}

// On returns t with its channels on other cells.
func (t Type) On(s *Support) Type { return Sparse(s, t.DType, t.Channels()) }

// Dense returns a dense type with the device and the dtype of t.
func (t Type) Dense(shape ...int) Type { return Type{Device: t.Device, DType: t.DType, Shape: shape} }

// Matrix returns the size of the value as a matrix: the last dimension is the
// columns, and all the others are the rows.
func (t Type) Matrix() (rows, cols int) {
	rows, cols = 1, 1
	for _, n := range t.Shape {
		rows *= cols
		cols = n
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
	bytes := rows * cols * t.DType.Size()
	for _, result := range t.Results {
		bytes += result.Bytes()
	}
	return bytes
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

func (t Type) String() string {
	if t.Results != nil {
		return fmt.Sprint(t.Results)
	}
	return t.DType.String() + FormatShape(t.Shape)
}

// FormatShape gives a shape as in "(?,4)".
func FormatShape(shape []int) string {
	parts := make([]string, len(shape))
	for i, n := range shape {
		parts[i] = strconv.Itoa(n)
		if n == Any {
			parts[i] = "?"
		}
	}
	return "(" + strings.Join(parts, ",") + ")"
}

// Product multiplies dimensions. It is Any if one of them is.
func Product(dims []int) int {
	product := 1
	for _, n := range dims {
		if n == Any {
			return Any
		}
		product *= n
	}
	return product
}

// Known multiplies the dimensions that are known.
func Known(dims []int) float64 {
	product := 1.0
	for _, n := range dims {
		if n != Any {
			product *= float64(n)
		}
	}
	return product
}

// Strides returns the elements from one index to the next, on each axis of a row-major array.
func Strides(shape []int) []int {
	strides := make([]int, len(shape))
	for axis := range strides {
		strides[axis] = Product(shape[axis+1:])
	}
	return strides
}

// Agree reports whether two dimensions can be equal.
func Agree(m, n int) bool { return m == n || m == Any || n == Any }
