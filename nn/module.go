// Package nn owns layers, blocks and whole networks.
//
// A module is a plain struct whose Forward method calls other modules, and packages
// conv, feature and lattice. Calling Forward runs it layer by layer; for speed, hand the
// module to graph.Trace or model.New. Modules know nothing of fusion, so a user's own
// types gain from it as these do.
//
// The parts of a module are named by their paths, as in PyTorch: fields in snake case,
// indices and map keys, joined by dots, as in "encoders.0.down_sample.weight". A field's
// tag `lattice:"name"` renames it, `lattice:""` leaves it out of the path, as embedding
// does, and `lattice:"-"` hides it. Traces, saved weights and checkpoints use these names.
package nn

import (
	"fmt"

	"github.com/golattice/go-lattice/feature"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/tree"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/tensor"
)

// Module is a function of a sparse tensor, usually with weights.
type Module interface {
	Forward(x *lattice.Tensor) (*lattice.Tensor, error)
}

// Head is a module that ends in a dense tensor.
type Head interface {
	Forward(x *lattice.Tensor) (*tensor.Tensor, error)
}

// Enter marks a call of a module, so that in a trace it becomes a subgraph. Outside a
// trace it does nothing. Every module here starts with
//
//	defer nn.Enter(m, &x)()
//
// and those that hold others, such as [Sequential], do the same for their children. So
// only a module whose Forward is called directly needs that line. Without it the module
// traces all the same, and its operators are listed in its caller's graph.
func Enter[T feature.Tensor](module any, inputs ...*T) (leave func()) {
	return enter(module, false, inputs...)
}

func enter[T feature.Tensor](module any, byParent bool, inputs ...*T) (leave func()) {
	values := make([]*op.Value, len(inputs))
	for i, x := range inputs {
		values[i] = (*op.Value)(*x)
	}
	leave = op.Enter(module, values, byParent)
	for i, x := range inputs {
		*x = T(values[i])
	}
	return leave
}

// Sequential runs modules one after the other. An empty one returns its input.
type Sequential []Module

// Forward implements [Module].
func (s Sequential) Forward(x *lattice.Tensor) (_ *lattice.Tensor, err error) {
	defer Enter(s, &x)()
	for i, m := range s {
		if x, err = call(m, x, "layer", i); err != nil {
			return nil, err
		}
	}
	return x, nil
}

// Residual is ReLU(Body(x) + Shortcut(x)). A nil Shortcut passes x through.
type Residual struct {
	Body     Module `lattice:"main"`
	Shortcut Module
}

// Forward implements [Module].
func (r *Residual) Forward(x *lattice.Tensor) (*lattice.Tensor, error) {
	if r == nil {
		return nil, errNil(r)
	}
	defer Enter(r, &x)()
	y, err := call(r.Body, x, "main")
	if err != nil {
		return nil, err
	}
	if r.Shortcut != nil {
		if x, err = call(r.Shortcut, x, "shortcut"); err != nil {
			return nil, err
		}
	}
	if y, err = lattice.Add(y, x); err != nil {
		return nil, err
	}
	return feature.ReLU(y)
}

// layer is a [Module] or an [ImageLayer].
type layer[T feature.Tensor] interface {
	Forward(x T) (T, error)
}

// call runs a child module, and says in an error where in its parent it is.
func call[T feature.Tensor](m layer[T], x T, name string, index ...int) (y T, err error) {
	if tree.IsNil(m) {
		err = errNil(m)
	} else {
		defer enter(m, true, &x)()
		y, err = m.Forward(x)
	}
	if err == nil {
		return y, nil
	}
	for _, i := range index {
		name += fmt.Sprint(" ", i)
	}
	return nil, fmt.Errorf("%s: %w", name, err)
}
