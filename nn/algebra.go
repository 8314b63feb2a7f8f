package nn

import (
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/tensor"
)

// Crop is [lattice.Crop] as a layer.
type Crop struct{ Lo, Hi [3]int }

// Forward implements [Module].
func (c Crop) Forward(x *lattice.Tensor) (*lattice.Tensor, error) {
	defer Enter(c, &x)()
	return lattice.Crop(x, c.Lo, c.Hi)
}

// Parallel runs two modules on one input, and joins their results.
type Parallel struct {
	Left, Right Module
	// Join is a function such as [lattice.Add], or a method of a [lattice.Join]. If it
	// is nil, it is [lattice.Cat].
	Join func(left, right *lattice.Tensor) (*lattice.Tensor, error)
}

// Forward implements [Module].
func (p *Parallel) Forward(x *lattice.Tensor) (*lattice.Tensor, error) {
	if p == nil {
		return nil, errNil(p)
	}
	defer Enter(p, &x)()
	left, err := call(p.Left, x, "left")
	if err != nil {
		return nil, err
	}
	right, err := call(p.Right, x, "right")
	if err != nil {
		return nil, err
	}
	if p.Join == nil {
		return lattice.Cat(left, right)
	}
	return p.Join(left, right)
}

// ToDense is [lattice.ToDense] as a layer.
type ToDense struct{}

// Forward implements [Head].
func (t ToDense) Forward(x *lattice.Tensor) (*tensor.Tensor, error) {
	defer Enter(t, &x)()
	return lattice.ToDense(x)
}

// FromDense is [lattice.FromDense] as a layer.
type FromDense struct{}

// Forward returns the cells that are not all zero.
func (f FromDense) Forward(dense *tensor.Tensor) (*lattice.Tensor, error) {
	defer Enter(f, &dense)()
	return lattice.FromDense(dense)
}

// Reindex is [lattice.Reindex] as a layer.
type Reindex struct{ Fill float64 }

// Forward returns x on the cells of target.
func (r Reindex) Forward(x, target *lattice.Tensor) (*lattice.Tensor, error) {
	defer Enter(r, &x)()
	return lattice.Reindex(x, target, r.Fill)
}

// Prune is [lattice.PruneMask] as a layer.
type Prune struct{}

// Forward returns the rows of x for which keep is true.
func (Prune) Forward(x *lattice.Tensor, keep []bool) (*lattice.Tensor, error) {
	return lattice.PruneMask(x, keep)
}
