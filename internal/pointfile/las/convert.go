package las

import (
	"math"

	"github.com/golattice/go-lattice/internal/pointfile"
)

// conversion turns the numbers that a field stores into an attribute's values, and back.
type conversion struct {
	// load fills values with what a reader makes of stored.
	load func(f field, values []float64, stored pointfile.Column)
	// store undoes load, or returns false if that would change a value.
	store func(f field, values pointfile.Column) (pointfile.Column, bool)
}

// conversions has one for each stored type, so that the loops over the points know theirs.
var conversions = [...]conversion{
	pointfile.Int8:    {loadAs[int8], storeAs[int8]},
	pointfile.Int16:   {loadAs[int16], storeAs[int16]},
	pointfile.Int32:   {loadAs[int32], storeAs[int32]},
	pointfile.Int64:   {loadAs[int64], storeAs[int64]},
	pointfile.Uint8:   {loadAs[uint8], storeAs[uint8]},
	pointfile.Uint16:  {loadAs[uint16], storeAs[uint16]},
	pointfile.Uint32:  {loadAs[uint32], storeAs[uint32]},
	pointfile.Uint64:  {loadAs[uint64], storeAs[uint64]},
	pointfile.Float32: {loadAs[float32], storeAs[float32]},
	pointfile.Float64: {loadAs[float64], storeAs[float64]},
}

// meaning is what a field's stored numbers stand for.
type meaning[T pointfile.Number] struct {
	grid              grid
	noData            T
	scaled, hasNoData bool
}

func meaningOf[T pointfile.Number](f field) *meaning[T] {
	noData := make([]T, 1)
	copy(pointfile.ColumnOf(noData).Bytes(), f.noData)
	return &meaning[T]{f.grid, noData[0], f.scaled(), f.noData != ""}
}

// isMissing tells the two zeros of a float apart. The no-data value is never NaN.
func (m *meaning[T]) isMissing(number T) bool {
	return m.hasNoData && number == m.noData && math.Signbit(float64(number)) == math.Signbit(float64(m.noData))
}

func (m *meaning[T]) value(number T) float64 {
	if m.scaled {
		return m.grid.value(float64(number))
	}
	return float64(number)
}

func loadAs[T pointfile.Number](f field, values []float64, stored pointfile.Column) {
	m := meaningOf[T](f)
	numbers, _ := pointfile.Values[T](stored)
	for i, number := range numbers {
		if m.isMissing(number) {
			values[i] = math.NaN()
		} else {
			values[i] = m.value(number)
		}
	}
}

func storeAs[T pointfile.Number](f field, c pointfile.Column) (pointfile.Column, bool) {
	m, numbers := meaningOf[T](f), make([]T, c.Len())
	isFloat := f.Type.IsFloat()
	wide := !c.Type().IsFloat() && c.Type().Size() == 8 // At rounds such an integer, if it is large
	// Some processors saturate, and the greatest 64-bit integers round up to the next float.
	end := 0x1p64
	if f.Type.IsSigned() {
		end = 0x1p63
	}
	for i := range numbers {
		v := c.At(i)
		if m.hasNoData && math.IsNaN(v) {
			numbers[i] = m.noData
			continue
		}
		wanted := v
		if m.scaled && isFloat {
			wanted = (v - m.grid.offset) / m.grid.scale
		} else if m.scaled {
			wanted = m.grid.nearest(v)
		}
		number := T(wanted)
		held := isFloat || float64(number) == wanted && wanted < end
		if !held || wide && math.Abs(v) >= 1<<53 || m.isMissing(number) || !same(m.value(number), v) {
			return nil, false
		}
		numbers[i] = number
	}
	return pointfile.ColumnOf(numbers), true
}
