package kmap

import (
	"cmp"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/tensor"
)

// Hash returns the (N) int64 hashes of cells, as hashmap.Hash defines them.
func Hash(coords *tensor.Tensor) (*tensor.Tensor, error) {
	return hash((*op.Value)(coords), make([][3]int32, 1))
}

// HashOffsets returns the (len(offsets),N) int64 hashes of the cells moved by
// each offset. Coordinates wrap around as int32.
func HashOffsets(coords *tensor.Tensor, offsets [][3]int32) (*tensor.Tensor, error) {
	return hash((*op.Value)(coords), offsets, len(offsets))
}

func hash(coords *op.Value, offsets [][3]int32, leading ...int) (*tensor.Tensor, error) {
	defer op.Hold(coords).Release()
	if err := op.Expect(coords, "coordinates", backend.Int32, op.Any, 4); err != nil {
		return nil, err
	}
	d := coords.Type().Device
	return compute(d, backend.Int64, append(leading, coords.Data().Rows), func(dst backend.Matrix) error {
		return d.Backend().Hash(dst, coords.Data(), offsets)
	})
}

// Query finds int64 queries of any shape among one-dimensional int64
// references. The result is int64, with the shape of the queries: the row of
// references that holds each one, or -1. Of equal references the last wins.
//
// The query of [HashOffsets] among the [Hash] of some cells is a kernel map, which [Invert] and conv.Mapped
// take as it is. It compares hashes, where [Build] compares the cells themselves.
func Query(queries, references *tensor.Tensor) (*tensor.Tensor, error) {
	q, r := (*op.Value)(queries), (*op.Value)(references)
	defer op.Hold(q, r).Release()
	if err := cmp.Or(
		op.Expect(q, "queries", backend.Int64),
		op.Expect(r, "references", backend.Int64, op.Any),
		op.SameDevice(q, r),
		op.CheckRows(r.Data().Cols),
	); err != nil {
		return nil, err
	}
	d := q.Type().Device
	return compute(d, backend.Int64, q.Type().Shape, func(dst backend.Matrix) error {
		return d.Backend().Query(dst, q.Data(), r.Data())
	})
}

func compute(d *op.Device, dtype backend.DType, shape []int, write func(backend.Matrix) error) (*tensor.Tensor, error) {
	v, err := op.Compute(op.Type{Device: d, DType: dtype, Shape: shape}, write)
	return (*tensor.Tensor)(v), err
}
