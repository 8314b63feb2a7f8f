// Package precision takes a tensor, a sparse tensor or a whole module to another
// floating-point type, and optionally to another device, in one call.
package precision

import (
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/tree"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/tensor"
)

// Option is a setting for [Convert].
type Option func(*converter)

// OnDevice also moves every tensor to d.
func OnDevice(d *tensor.Device) Option {
	return func(c *converter) { c.device, c.move = (*op.Device)(d), true }
}

// Convert returns a copy of v in which every float tensor has the given dtype. With a
// dtype of 0 they keep their own. Integer and quantized tensors are never cast. Casts
// run on a device, and round to nearest, ties to even.
//
// v may be a *tensor.Tensor, a *lattice.Tensor, or any value that leads to them through
// pointers, struct fields (unexported ones too), slices, arrays, map values and
// interfaces, such as a module. It is left as it was. Parts of it that lead to no tensor
// are shared with the copy, and a tensor that it holds twice is still one tensor. What a
// function has captured is out of reach. A nil tensor stays nil, but a nil layer
// in a container of package nn is an error.
func Convert[T any](v T, dtype tensor.DType, opts ...Option) (T, error) {
	c := converter{dtype: backend.DType(dtype)}
	for _, opt := range opts {
		opt(&c)
	}
	if err := c.check(v); err != nil {
		var zero T
		return zero, err
	}
	return tree.Replace(v, tree.For(c.dense), tree.For(c.sparse), tree.For(c.destination))
}

type converter struct {
	dtype  backend.DType
	device *op.Device
	move   bool
}

func (c *converter) check(root any) error {
	if c.dtype != 0 && !c.dtype.IsFloat() {
		return fault.New(fault.ErrDType, "the precision must be floating point, not %v", c.dtype)
	}
	if c.move {
		if err := c.device.Check(); err != nil {
			return err
		}
	}
	return tree.CheckLayers(root)
}

func (c *converter) dense(t *tensor.Tensor) (*tensor.Tensor, error) {
	converted, err := c.tensor((*op.Value)(t))
	return (*tensor.Tensor)(converted), err
}

func (c *converter) sparse(t *lattice.Tensor) (*lattice.Tensor, error) {
	converted, err := c.tensor((*op.Value)(t))
	return (*lattice.Tensor)(converted), err
}

// destination is for a module that keeps its device, which must stay that of its tensors.
func (c *converter) destination(d *tensor.Device) (*tensor.Device, error) {
	if c.move {
		return (*tensor.Device)(c.device), nil
	}
	return d, nil
}

// tensor casts on whichever side of a move lets the narrower form travel.
func (c *converter) tensor(v *op.Value) (*op.Value, error) {
	t := v.Type()
	dtype, device := t.DType, t.Device
	if dtype.IsFloat() && c.dtype != 0 {
		dtype = c.dtype
	}
	if c.move {
		device = c.device
	}
	steps := []func(*op.Value) (*op.Value, error){
		func(v *op.Value) (*op.Value, error) { return op.To(v, device) },
	}
	if cast := func(v *op.Value) (*op.Value, error) { return op.AsDType(v, dtype) }; dtype.Size() < t.DType.Size() {
		steps = slices.Insert(steps, 0, cast)
	} else if dtype != t.DType {
		steps = append(steps, cast)
	}
	result := v
	for _, step := range steps {
		next, err := step(result)
		if result != v && result != next {
			result.Free()
		}
		if result = next; err != nil {
			return nil, err
		}
	}
	return result, nil
}
