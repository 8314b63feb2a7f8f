package graphfile

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/op"
)

// tensor returns a tensor of the weight file. While the graph is only checked, that is a stand-in.
func (r *reader) tensor(name string) (*op.Value, error) {
	stored, ok := r.Weights.Lookup(name)
	if !ok {
		return nil, fmt.Errorf("%q is neither an earlier value nor a tensor of the weight file", name)
	}
	t := op.Type{Device: r.Device, Shape: stored.Shape}
	if len(t.Shape) == 0 {
		t.Shape = []int{1}
	}
	for dtype, storedAs := range StoredTypes {
		if storedAs == stored.DType {
			t.DType = dtype
		}
	}
	if t.DType == 0 {
		return nil, unsupported("tensor %q is %s, which no operator takes", name, stored.DType)
	}
	if err := t.Check(); err != nil || r.recorder == nil {
		return op.StandIn(t), err
	}
	data, err := stored.Bytes()
	if err != nil {
		return nil, err
	}
	v, err := op.Upload(t, data)
	r.loaded = append(r.loaded, v)
	return v, err
}

func (r *reader) parts(name string, endings []string) ([]*op.Value, error) {
	parts := make([]*op.Value, len(endings))
	for i, ending := range endings {
		var err error
		if parts[i], err = r.tensor(name + ending); err != nil {
			return nil, err
		}
	}
	return parts, nil
}

func (r *reader) constant(c constant) (err error) {
	var v *op.Value
	switch {
	case c.Layout != nil && c.Quantization == nil && c.Shape == nil:
		v, err = r.sparse(c)
	case c.Layout == nil && c.Quantization != nil && c.Shape != nil:
		v, err = r.quantized(c)
	default:
		err = errors.New("it needs either a layout, or a quantization and a shape")
	}
	if err != nil {
		return err
	}
	return r.defineWeight(c.Name, v)
}

func (r *reader) sparse(c constant) (*op.Value, error) {
	parts, err := r.parts(c.Name, sparseParts)
	if err != nil {
		return nil, err
	}
	coords, features := parts[0], parts[1]
	if err := cmp.Or(
		c.Layout.Check(),
		op.ExpectType(coords, "coordinates", backend.Int32, op.Any, 4),
		op.ExpectFloats(features, "features", coords.Dims()[0], op.Any),
	); err != nil {
		return nil, err
	}
	if r.recorder == nil {
		return op.StandIn(features.Type().On(op.NewSupport(r.Device, nil, *c.Layout))), nil
	}
	defer coords.Free()
	s, err := op.Index(coords, *c.Layout)
	if err != nil {
		return nil, err
	}
	return op.NewValue(features.Type().On(s), features.Data()), nil
}

func (r *reader) quantized(c constant) (*op.Value, error) {
	decoded := op.Type{Device: r.Device, DType: backend.Float32, Shape: c.Shape}
	if err := cmp.Or(decoded.Check(), op.CheckRank(len(c.Shape))); err != nil {
		return nil, err
	}
	codes, scales, err := c.Quantization.Parts(r.Device, c.Shape)
	if err != nil {
		return nil, err
	}
	parts, err := r.parts(c.Name, quantizedParts)
	if err != nil {
		return nil, err
	}
	for i, want := range []op.Type{codes, scales, scales} {
		if err := op.ExpectType(parts[i], "tensor "+c.Name+quantizedParts[i], want.DType, want.Shape...); err != nil {
			return nil, err
		}
	}
	return c.Quantization.Assemble(c.Shape, parts[0], parts[1], parts[2]), nil
}
