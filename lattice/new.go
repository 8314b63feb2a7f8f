package lattice

import (
	"cmp"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/cells"
	"github.com/golattice/go-lattice/tensor"
)

// DuplicateError reports a Cell that two rows, First and Second, both hold.
// Find it with [errors.As].
type DuplicateError = fault.DuplicateError

// Option is a setting for the tensor that [New] or [Voxelize] makes.
type Option func(*config)

type config struct {
	op.Layout
	reduction backend.Reduction
}

func configure(opts []Option) config {
	c := config{Layout: op.Finest()}
	for _, opt := range opts {
		opt(&c)
	}
	return c
}

// WithStride gives the tensor a stride other than 1. Its coordinates must be
// divided by the stride already.
func WithStride(x, y, z int) Option {
	return func(c *config) { c.Stride = [3]int{x, y, z} }
}

// WithRange declares that the cells lie from 0 up to this size. It sizes [ToDense],
// and bounds what a clipped convolution produces; layers pass it on.
//
// [Voxelize] leaves out the points that are outside it. [New] keeps every row that it
// is given, as the other libraries' tensors do; [Crop] removes those outside.
func WithRange(x, y, z int) Option {
	return func(c *config) { c.Ranged, c.Range = true, [3]int{x, y, z} }
}

// WithBatches declares the number of batches, so that the last ones can be empty.
// Without it, or with 0, that is one more than the greatest batch index.
func WithBatches(n int) Option {
	return func(c *config) { c.Batches = n }
}

// MeanOfDuplicates gives a cell the mean of the rows or points that it has.
func MeanOfDuplicates() Option {
	return func(c *config) { c.reduction = backend.Mean }
}

// SumOfDuplicates gives a cell the sum of the rows or points that it has.
func SumOfDuplicates() Option {
	return func(c *config) { c.reduction = backend.Sum }
}

// New makes a sparse tensor from (N,4) int32 coordinates, with columns batch,
// x, y, z, and (N,C) floating-point features. Rows can be in any order, and
// keep it. The features are shared, not copied.
//
// Two rows with one cell are a [*DuplicateError], unless an option asks for their
// mean or sum, which then takes the place of the first.
func New(coords, features *tensor.Tensor, opts ...Option) (*Tensor, error) {
	c, places, rows := configure(opts), (*op.Value)(coords), (*op.Value)(features)
	defer op.Hold(places, rows).Release()
	if err := cmp.Or(
		op.Expect(places, "coordinates", backend.Int32, op.Any, 4),
		op.RequireData(rows, "features"),
		op.ExpectFloats(rows, "features", places.Data().Rows, op.Any),
		op.ExpectChannels(rows, "features"),
		op.SameDevice(places, rows),
	); err != nil {
		return nil, err
	}
	if c.reduction != 0 {
		return wrap(cells.MergeDuplicates(places, rows, c.Layout, c.reduction))
	}
	support, err := op.Index(places, c.Layout)
	if err != nil {
		return nil, err
	}
	t := rows.Type()
	return (*Tensor)(op.NewValue(op.Sparse(support, t.DType, t.Channels()), rows.Data())), nil
}
