package op

import (
	"cmp"
	"context"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/hostmem"
)

// Upload makes a value from host data of the right size.
func Upload[T any](t Type, data []T) (*Value, error) {
	return Compute(t, func(dst backend.Matrix) error {
		return t.Device.backend.Upload(dst, hostmem.As[byte](data))
	})
}

// Compute makes a value whose contents come from write.
func Compute(t Type, write func(dst backend.Matrix) error) (*Value, error) {
	defer t.Device.Hold().Release()
	if err := t.Device.Check(); err != nil {
		return nil, err
	}
	v, err := Alloc(t)
	if err != nil {
		return nil, err
	}
	if err := write(v.data); err != nil {
		v.Free()
		return nil, err
	}
	return v, nil
}

// Download returns a copy of the value's bytes, as elements of type T.
func Download[T any](v *Value) ([]T, error) {
	defer Hold(v).Release()
	if err := RequireData(v, "tensor"); err != nil {
		return nil, err
	}
	s := NewScratch(context.Background(), v)
	defer s.Free()
	whole := s.Contiguous(v)
	if s.Err != nil {
		return nil, s.Err
	}
	return DownloadMatrix[T](v.Backend(), whole)
}

// DownloadMatrix is Download for a contiguous matrix.
func DownloadMatrix[T any](b backend.Backend, m backend.Matrix) ([]T, error) {
	data := make([]T, m.Bytes()/hostmem.SizeOf[T]())
	if err := b.Download(hostmem.As[byte](data), m); err != nil {
		return nil, err
	}
	return data, nil
}

// DTypeOf returns the dtype of a Go type.
func DTypeOf[T float32 | float64 | int32 | int64 | int8 | uint8]() backend.DType {
	switch any(T(0)).(type) {
	case float32:
		return backend.Float32
	case float64:
		return backend.Float64
	case int32:
		return backend.Int32
	case int64:
		return backend.Int64
	case int8:
		return backend.Int8
	default:
		return backend.Uint8
	}
}

// Indices returns a copy of an int32 or int64 value.
func Indices(v *Value) ([]int64, error) {
	if err := ExpectIndices(v, "indices"); err != nil {
		return nil, err
	}
	return DownloadAs[int64](v)
}

// View is DownloadAs for a caller that only reads, while it holds v. On the host it may then need no copy.
func View[T float32 | float64 | int32](v *Value) ([]T, error) {
	if RequireData(v, "value") == nil && v.Device().OnHost() && v.DType() == DTypeOf[T]() && v.Data().Contiguous() {
		return backend.Host[T](v.Data()), nil
	}
	return DownloadAs[T](v)
}

// DownloadAs returns a copy of v, cast to T on its device.
func DownloadAs[T float32 | float64 | int32 | int64 | int8 | uint8](v *Value) ([]T, error) {
	if err := RequireData(v, "tensor"); err != nil {
		return nil, err
	}
	s := NewScratch(context.Background(), v)
	defer s.Free()
	plain := s.As(v, DTypeOf[T]())
	if s.Err != nil {
		return nil, s.Err
	}
	return Download[T](plain)
}

// UploadFloats makes a value of any float dtype from host data of the right size.
func UploadFloats[T float32 | float64](t Type, data []T) (*Value, error) {
	dtype := t.DType
	t.DType = DTypeOf[T]()
	v, err := Upload(t, data)
	if err != nil || dtype == t.DType {
		return v, err
	}
	defer v.Free()
	return AsDType(v, dtype)
}

// To returns v on device d: v itself if it is there already, or else a copy.
// Copied cells start with no maps, and forget the cells they were derived from.
func To(v *Value, d *Device) (*Value, error) {
	if err := cmp.Or(d.Check(), Require(v, "tensor")); err != nil {
		return nil, err
	}
	if v.typ.Device == d {
		return v, nil
	}
	if v.quantized != nil {
		q, err := v.quantized.to(d)
		if err != nil {
			return nil, err
		}
		return q.value(v.typ.Shape), nil
	}
	data, err := Download[byte](v)
	if err != nil {
		return nil, err
	}
	t := v.typ
	t.Device = d
	if t.Support != nil {
		cells, err := HostCells(v)
		if err != nil {
			return nil, err
		}
		if t.Support, err = IndexHost(d, cells, t.Support.layout); err != nil {
			return nil, err
		}
	}
	return Upload(t, data)
}

// HostCells returns the cells of a sparse value.
func HostCells(v *Value) ([]backend.Cell, error) {
	defer Hold(v).Release()
	if err := cmp.Or(RequireData(v, "sparse tensor"), ExpectCells(v, "tensor")); err != nil {
		return nil, err
	}
	return v.typ.Support.OnHost()
}

// Generate makes a float32 value from successive calls of next. It goes through
// a small buffer, so that large weights leave no garbage of their own size.
func Generate(t Type, next func() float32) (*Value, error) {
	return Compute(t, func(dst backend.Matrix) error {
		flat := dst.Column()
		buf := make([]float32, min(flat.Rows, 1<<14))
		for first := 0; first < flat.Rows; first += len(buf) {
			part := buf[:min(len(buf), flat.Rows-first)]
			for i := range part {
				part[i] = next()
			}
			if err := t.Device.backend.Upload(flat.Slice(first, len(part)), hostmem.As[byte](part)); err != nil {
				return err
			}
		}
		return nil
	})
}
