package op

import (
	"cmp"
	"context"
	"slices"

	"github.com/golattice/go-lattice/internal/activation"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
)

// Scratch holds the values that an operator needs along the way, and its first error. After an error its
// methods do nothing and return nil, so steps read as a list of formulas, and are checked once.
//
// The matrices that it makes are contiguous.
type Scratch struct {
	Ctx context.Context
	Err error

	device *Device
	dtype  backend.DType
	values []*Value
}

// NewScratch makes its matrices on the device of like, and in its dtype.
func NewScratch(ctx context.Context, like *Value) *Scratch {
	return &Scratch{Ctx: ctx, device: like.Device(), dtype: like.DType()}
}

// Free frees all the values.
func (s *Scratch) Free() {
	for _, v := range s.values {
		v.Free()
	}
}

// spare keeps Free from freeing the memory of v.
func (s *Scratch) spare(v *Value) {
	s.values = slices.DeleteFunc(s.values, func(own *Value) bool { return own.Data().Buffer == v.data.Buffer })
}

// Backend returns that of the device.
func (s *Scratch) Backend() backend.Backend { return s.device.backend }

// Do runs a step, and returns the first error so far.
func (s *Scratch) Do(step func() error) error {
	if s.Err == nil {
		s.Err = step()
	}
	return s.Err
}

// Step is Do for the middle of a list, where the error can wait.
func (s *Scratch) Step(step func() error) { _ = s.Do(step) }

// Try is Step for what returns a result too, which stays the caller's.
func Try[T any](s *Scratch, step func() (T, error)) (result T) {
	if s.Err == nil {
		result, s.Err = step()
	}
	return result
}

// Make is Try for a value that is freed with the others.
func (s *Scratch) Make(build func() (*Value, error)) *Value {
	v := Try(s, build)
	s.values = append(s.values, v)
	return v
}

// Apply applies an operator.
func (s *Scratch) Apply(o Op, in ...*Value) *Value {
	return s.Make(func() (*Value, error) { return apply(s.Ctx, o, in) })
}

// As is AsDType.
func (s *Scratch) As(v *Value, dtype backend.DType) *Value {
	if v == nil || v.typ.DType == dtype {
		return v
	}
	return s.Make(func() (*Value, error) { return AsDType(v, dtype) })
}

// MatrixOf makes a matrix whose contents come from write.
func (s *Scratch) MatrixOf(dtype backend.DType, rows, cols int, write func(dst backend.Matrix) error) *Value {
	t := Type{Device: s.device, DType: dtype, Shape: []int{rows, cols}}
	return s.Make(func() (*Value, error) { return Compute(t, write) })
}

// Matrix is MatrixOf in the dtype of s.
func (s *Scratch) Matrix(rows, cols int, write func(dst backend.Matrix) error) *Value {
	return s.MatrixOf(s.dtype, rows, cols, write)
}

// Like is Matrix with the sides of v.
func (s *Scratch) Like(v *Value, write func(dst backend.Matrix) error) *Value {
	return s.Matrix(v.Data().Rows, v.Data().Cols, write)
}

// Upload makes a matrix of values from the host.
func (s *Scratch) Upload(values []float64, rows, cols int) *Value {
	return s.upload(s.dtype, values, rows, cols)
}

func (s *Scratch) upload(dtype backend.DType, values []float64, rows, cols int) *Value {
	t := Type{Device: s.device, DType: dtype, Shape: []int{rows, cols}}
	if dtype == backend.Float32 { // rounding here saves an operator on the device
		return s.Make(func() (*Value, error) { return Upload(t, converted[float32](values)) })
	}
	return s.Make(func() (*Value, error) { return UploadFloats(t, values) })
}

func converted[To, From float32 | float64 | int32 | int64](values []From) []To {
	result := make([]To, len(values))
	for i, v := range values {
		result[i] = To(v)
	}
	return result
}

// Vector is Upload for one row.
func (s *Scratch) Vector(values []float64) *Value { return s.Upload(values, 1, len(values)) }

// Filled returns a matrix with one value throughout. It repeats one row, so it is only for reading.
func (s *Scratch) Filled(dtype backend.DType, value float64, rows, cols int) backend.Matrix {
	m := s.upload(dtype, slices.Repeat([]float64{value}, cols), 1, cols).Data()
	if rows != 1 {
		m.Rows, m.Stride = rows, 0
	}
	return m
}

// Fetch returns a copy of v on the host.
func Fetch[T float32 | float64 | int32 | int64](s *Scratch, v *Value) []T {
	if widens := v.DType() == backend.Float32 && DTypeOf[T]() == backend.Float64; widens && v.quantized == nil {
		return converted[T](Try(s, func() ([]float32, error) { return Download[float32](v) }))
	}
	return Try(s, func() ([]T, error) { return DownloadAs[T](v) })
}

// FetchRows is Fetch for int32 or int64 indices, each of which must be from least up to rows.
func FetchRows(s *Scratch, indices *Value, least int64, rows int) []int32 {
	return Try(s, func() ([]int32, error) {
		wide, err := Indices(indices)
		narrow := make([]int32, len(wide))
		for i, index := range wide {
			if index < least || index >= int64(rows) {
				return nil, fault.New(fault.ErrRange, "index %d is %d, but there are %d rows", i, index, rows)
			}
			narrow[i] = int32(max(index, -1))
		}
		return narrow, err
	})
}

// Scaling returns the epilogue that multiplies and adds two vectors of any float dtype. Either may be nil.
func (s *Scratch) Scaling(scale, shift *Value) backend.Epilogue {
	wide := s.dtype.Wide()
	return backend.Epilogue{Scale: s.As(scale, wide).Data(), Shift: s.As(shift, wide).Data()}
}

// Pointwise applies an epilogue.
func (s *Scratch) Pointwise(v *Value, e backend.Epilogue) *Value {
	return s.Like(v, func(dst backend.Matrix) error { return s.Backend().Pointwise(dst, v.data, e) })
}

// Copy returns a copy of v.
func (s *Scratch) Copy(v *Value) *Value { return s.Pointwise(v, backend.Epilogue{}) }

// Contiguous returns the elements of v with no gaps between its rows.
func (s *Scratch) Contiguous(v *Value) backend.Matrix {
	m := v.Data()
	if m.Stride == m.Cols {
		return m
	}
	return s.MatrixOf(m.DType, m.Rows, m.Cols, func(dst backend.Matrix) error {
		return s.Backend().Pointwise(dst, m, backend.Epilogue{})
	}).Data()
}

// Times returns v·factor.
func (s *Scratch) Times(v *Value, factor float64) *Value {
	return s.Pointwise(v, backend.Epilogue{Scale: s.Filled(s.dtype.Wide(), factor, 1, v.Data().Cols)})
}

// InverseRoot returns 1/√(v + eps).
func (s *Scratch) InverseRoot(v *Value, eps float64) *Value {
	shift := s.Filled(s.dtype.Wide(), eps, 1, v.Data().Cols)
	return s.Pointwise(v, backend.Epilogue{Shift: shift, Activation: activation.Func{Kind: activation.InverseSqrt}})
}

// Combine applies a function to two matrices of one size.
func (s *Scratch) Combine(a, b *Value, f backend.Binary) *Value {
	return s.Like(a, func(dst backend.Matrix) error { return s.Backend().Combine(dst, a.data, b.data, f) })
}

// Mul returns a·b.
func (s *Scratch) Mul(a, b *Value) *Value { return s.Combine(a, b, backend.Mul) }

// Sub returns a − b.
func (s *Scratch) Sub(a, b *Value) *Value { return s.Combine(a, b, backend.Sub) }

// BlendInto sets dst, which may be a, to a·ofA + b·ofB + shifts for each column. It returns the first error so far.
func (s *Scratch) BlendInto(dst backend.Matrix, a, b *Value, ofA, ofB, shifts backend.Matrix) error {
	if blender, ok := s.Backend().Core().(backend.Blender); ok {
		return s.Do(func() error { return blender.Blend(dst, a.data, b.data, ofA, ofB, shifts) })
	}
	s.Step(func() error { return s.Backend().Pointwise(dst, a.data, backend.Epilogue{Scale: ofA, Shift: shifts}) })
	return s.Do(func() error { return s.Backend().Pointwise(dst, b.data, backend.Epilogue{Scale: ofB, Residual: dst}) })
}

// Gather returns the listed rows of src, and zeros for a negative one.
func (s *Scratch) Gather(src backend.Matrix, rows []int32) *Value {
	return s.Matrix(len(rows), src.Cols, func(dst backend.Matrix) error { return s.GatherInto(dst, src, rows, 0) })
}

// GatherInto is Backend.Gather for rows on the host. It returns the first error so far.
func (s *Scratch) GatherInto(dst, src backend.Matrix, rows []int32, fill float64) error {
	order := s.Make(func() (*Value, error) { return UploadRows(s.device, rows) })
	return s.Do(func() error { return s.Backend().Gather(dst, src, order.data, fill) })
}

// ReduceInto reduces the rows of src into those of dst: row i goes to groupOf[i], or nowhere if that is
// negative. It returns the first error so far.
func (s *Scratch) ReduceInto(dst, src backend.Matrix, groupOf []int32, r backend.Reduction) error {
	groups := Try(s, func() (backend.Groups, error) { return GroupRows(s.device, Counting(len(groupOf)), groupOf, dst.Rows) })
	defer groups.Free()
	return s.Do(func() error { return s.Backend().Reduce(dst, src, groups, r) })
}

// SumInto undoes a Gather from a matrix of that many rows.
func (s *Scratch) SumInto(v *Value, from []int32, rows int) *Value {
	return s.Matrix(rows, v.Data().Cols, func(dst backend.Matrix) error { return s.ReduceInto(dst, v.data, from, backend.Sum) })
}

// PermuteInto takes src, which is contiguous, as an array of the given shape, and writes it with axis i
// taken from its axis order[i]. It returns the first error so far.
func (s *Scratch) PermuteInto(dst, src backend.Matrix, shape []int, order ...int) error {
	if dst.Stride != dst.Cols {
		whole := s.MatrixOf(dst.DType, dst.Rows, dst.Cols, func(m backend.Matrix) error { return s.PermuteInto(m, src, shape, order...) })
		return s.Do(func() error { return s.Backend().Pointwise(dst, whole.data, backend.Epilogue{}) })
	}
	return s.Do(func() error {
		return s.Backend().Rearrange(dst, src, Permuted(shape, order), Permuted(Strides(shape), order))
	})
}

// Permuted returns the values at the places that order lists.
func Permuted(values, order []int) []int {
	permuted := make([]int, len(order))
	for i, from := range order {
		permuted[i] = values[from]
	}
	return permuted
}

// Moved returns the rows of v, which are those of the cells from, as those of the cells to.
func (s *Scratch) Moved(v *Value, from, to *Support, fill float64) *Value {
	if from == to || s.Err != nil {
		return v
	}
	sparse := NewValue(Sparse(from, v.DType(), v.data.Cols), v.data)
	return s.Matrix(to.Rows(), v.data.Cols, func(dst backend.Matrix) error { return MoveRows(dst, to, sparse, fill) })
}

// InOrder returns the rows of v in the order of their cells, and the cells in that order. That is how a sum
// across rows comes to be the same for any order of rows. With nil cells, v stays as it is.
func (s *Scratch) InOrder(v *Value, on *Support) (*Value, *Support) {
	if on == nil {
		return v, nil
	}
	sorted := cmp.Or(Try(s, on.Sorted), on)
	return s.Moved(v, on, sorted, 0), sorted
}

// ColumnSums returns those of a and of a·b, whose rows are on the given cells, which may be nil.
func (s *Scratch) ColumnSums(a, b *Value, on *Support) (sums, products []float64) {
	left, _ := s.InOrder(a, on)
	right := left
	if b != a {
		right, _ = s.InOrder(b, on)
	}
	s.Step(func() (err error) {
		sums, products, err = s.Backend().ColumnSums(left.data, right.data)
		return err
	})
	return sums, products
}
