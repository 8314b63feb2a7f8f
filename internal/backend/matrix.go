package backend

// DType is the type of a matrix's elements.
type DType int

// The element types. The zero value is none of them. matrix.cuh has the same numbers.
const (
	Float32 DType = iota + 1
	Float16
	BFloat16
	Int32
	Int64
	Float64
	Int8
	Uint8
)

var dtypes = [...]struct {
	size  int
	float bool
}{
	Float32:  {4, true},
	Float16:  {2, true},
	BFloat16: {2, true},
	Int32:    {4, false},
	Int64:    {8, false},
	Float64:  {8, true},
	Int8:     {1, false},
	Uint8:    {1, false},
}

func (d DType) valid() bool { return d > 0 && int(d) < len(dtypes) }

// Size returns the bytes in one element, or 0 if d is not a dtype.
func (d DType) Size() int {
	if !d.valid() {
		return 0
	}
	return dtypes[d].size
}

// IsFloat reports whether d is a floating-point type.
func (d DType) IsFloat() bool { return d.valid() && dtypes[d].float }

// Wide returns the type that arithmetic on d is done in: float32 for itself and
// the 16-bit floats, and otherwise float64.
func (d DType) Wide() DType {
	if d.IsFloat() && d != Float64 {
		return Float32
	}
	return Float64
}

// Buffer is memory that belongs to one back end. Memory that is never freed
// goes back when it becomes unreachable.
type Buffer interface {
	// Len returns the size in bytes, or 0 after Free.
	Len() int
	// Free gives the memory back for reuse, as soon as its guard is idle. Later calls do nothing.
	Free()
	Guard() *Guard
}

// Matrix is a row-major view of a buffer. The zero value stands for "absent".
type Matrix struct {
	Buffer     Buffer
	DType      DType
	Rows, Cols int
	Offset     int // bytes before the first element
	Stride     int // elements from one row to the next; 0 repeats one row
}

// NewMatrix allocates a contiguous matrix with arbitrary contents.
func NewMatrix(mem Memory, dtype DType, rows, cols int) (Matrix, error) {
	buf, err := mem.Alloc(rows * cols * dtype.Size())
	if err != nil {
		return Matrix{}, err
	}
	return View(buf, dtype, rows, cols), nil
}

// View returns a contiguous matrix at the start of buf.
func View(buf Buffer, dtype DType, rows, cols int) Matrix {
	return Matrix{Buffer: buf, DType: dtype, Rows: rows, Cols: cols, Stride: cols}
}

// Present reports whether m is a matrix rather than the zero value.
func (m Matrix) Present() bool { return m.Buffer != nil }

// Contiguous reports whether each row starts where the one before it ends.
func (m Matrix) Contiguous() bool { return m.Stride == m.Cols || m.Rows <= 1 }

// Columns returns a view of n columns, starting at first.
func (m Matrix) Columns(first, n int) Matrix {
	m.Offset += first * m.DType.Size()
	m.Cols = n
	return m
}

// Slice returns a view of n rows, starting at first.
func (m Matrix) Slice(first, n int) Matrix {
	m.Offset += first * m.Stride * m.DType.Size()
	m.Rows = n
	return m
}

// Column returns a contiguous matrix as one column of all its elements.
func (m Matrix) Column() Matrix {
	m.Rows, m.Cols, m.Stride = m.Rows*m.Cols, 1, 1
	return m
}

// Row returns a view of one row.
func (m Matrix) Row(i int) Matrix { return m.Slice(i, 1) }

// Bytes returns the distance from the first element to the end of the last.
func (m Matrix) Bytes() int {
	if m.Rows == 0 || m.Cols == 0 {
		return 0
	}
	return ((m.Rows-1)*m.Stride + m.Cols) * m.DType.Size()
}

// Freed reports whether m had elements, and they have been freed.
func (m Matrix) Freed() bool { return m.Bytes() > 0 && m.Buffer.Len() == 0 }

// Free frees the buffer, if there is one.
func (m Matrix) Free() {
	if m.Present() {
		m.Buffer.Free()
	}
}
