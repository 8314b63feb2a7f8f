package lattice

import (
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/bev"
	"github.com/golattice/go-lattice/internal/op/cells"
	"github.com/golattice/go-lattice/tensor"
)

// Reindex returns x on the cells of target, in their order, with fill where x lacks
// one. They must have the same stride. The target's features are ignored.
func Reindex(x, target *Tensor, fill float64) (*Tensor, error) {
	return wrap(op.Apply(cells.Reindex{Fill: op.Real(fill)}, x.value(), target.value()))
}

// Prune returns the listed rows of x, in the listed order.
func Prune(x *Tensor, rows []int) (*Tensor, error) { return wrap(cells.SelectRows(x.value(), rows)) }

// PruneMask returns the rows of x for which keep is true, in their order.
func PruneMask(x *Tensor, keep []bool) (*Tensor, error) {
	if n := x.Len(); n != len(keep) && n != op.Any {
		return nil, fault.New(fault.ErrShape, "the mask has %d entries for %d rows", len(keep), n)
	}
	var rows []int
	for row, kept := range keep {
		if kept {
			rows = append(rows, row)
		}
	}
	return Prune(x, rows)
}

// Where returns the rows of x whose value in mask is not zero, in their order. The mask is (N) or (N,1), of
// any dtype, as feature.Above gives it. Unlike [PruneMask], it can be traced.
func Where(x *Tensor, mask *tensor.Tensor) (*Tensor, error) {
	return wrap(op.Apply(cells.Prune{}, x.value(), (*op.Value)(mask)))
}

// TopK returns the k rows of each batch that have the greatest scores, or all if there are fewer, in their
// order. The scores are (N) or (N,1). Of equal scores the lesser cell wins, and NaN comes last.
func TopK(x *Tensor, scores *tensor.Tensor, k int) (*Tensor, error) {
	return wrap(op.Apply(cells.TopK{K: k}, x.value(), (*op.Value)(scores), nil))
}

// TopCounts is [TopK] with an int32 or int64 count for each batch, as a decoder reads them from its stream.
func TopCounts(x *Tensor, scores, counts *tensor.Tensor) (*Tensor, error) {
	if err := op.Require((*op.Value)(counts), "tensor of counts"); err != nil {
		return nil, err
	}
	return wrap(op.Apply(cells.TopK{}, x.value(), (*op.Value)(scores), (*op.Value)(counts)))
}

// Broadcast gives each cell of target the row of its batch in a (batches,C) tensor, such as a global pool's.
// The target's features are ignored.
func Broadcast(rows *tensor.Tensor, target *Tensor) (*Tensor, error) {
	return wrap(op.Apply(cells.Broadcast{}, (*op.Value)(rows), target.value()))
}

// Crop returns the rows of x with lo ≤ (x,y,z) < hi, in their order. Coordinates are
// not shifted. Use [math.MinInt] and [math.MaxInt] for no bound.
func Crop(x *Tensor, lo, hi [3]int) (*Tensor, error) {
	return wrap(op.Apply(cells.Crop{Lo: lo, Hi: hi}, x.value()))
}

// Batch stacks clouds into one tensor, as batches 0, 1, 2 and so on. Each must have
// one batch, and all must agree in stride, channels and dtype. The result has a
// spatial range if all have the same one.
func Batch(clouds ...*Tensor) (*Tensor, error) {
	values := make([]*op.Value, len(clouds))
	for i, x := range clouds {
		values[i] = x.value()
	}
	return wrap(cells.Collate(values))
}

// Split undoes [Batch]: it returns a tensor for each batch, empty ones too, with its
// rows in their order and in batch 0.
func Split(x *Tensor) ([]*Tensor, error) {
	values, err := cells.Split(x.value())
	var clouds []*Tensor
	for _, v := range values {
		clouds = append(clouds, (*Tensor)(v))
	}
	return clouds, err
}

// ToDense returns zeros of shape (batches,X,Y,Z,C), with the rows of x at their cells.
// x must have a spatial range, and no cell outside it.
func ToDense(x *Tensor) (*tensor.Tensor, error) {
	v, err := op.Apply(bev.ToDense{}, x.value())
	return (*tensor.Tensor)(v), err
}

// ToVolume is [ToDense] with the size given, so that a trace knows it. x needs no spatial range.
func ToVolume(x *Tensor, size [3]int) (*tensor.Tensor, error) {
	if size == [3]int{} {
		return nil, fault.New(fault.ErrArgument, "the size must be positive")
	}
	v, err := op.Apply(bev.ToDense{Size: size}, x.value())
	return (*tensor.Tensor)(v), err
}

// FromDense returns the cells of a (batches,X,Y,Z,C) tensor that are not all zero,
// sorted, with stride 1 and that size as their spatial range.
func FromDense(dense *tensor.Tensor) (*Tensor, error) {
	return wrap(op.Apply(bev.FromDense{}, (*op.Value)(dense)))
}
