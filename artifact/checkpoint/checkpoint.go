// Package checkpoint loads weights that were trained with MinkowskiEngine, spconv or
// TorchSparse, from a PyTorch .pt or .pth file or from safetensors. Nothing in a pickle
// is executed.
//
// A checkpoint holds no architecture, so write the network as a Go module whose paths
// (see package nn) are those of the Python one. The libraries order a kernel's positions
// differently under the same shape, so the caller has to name the library.
package checkpoint

import (
	"fmt"

	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/tensorfile"
)

// Option is a setting for [Load] and [LoadGraph].
type Option func(*config)

type config struct {
	library  Library
	prefix   *string
	rename   func(string) string
	reversed bool
}

// WithPrefix takes only the keys that start with prefix, such as "state_dict.backbone",
// and removes it. By default the usual wrappers are removed: "state_dict", "model",
// "module" and the like.
func WithPrefix(prefix string) Option { return func(c *config) { c.prefix = &prefix } }

// WithRename passes each key through rename, once its prefix is removed. A key that is
// renamed to "" is dropped.
func WithRename(rename func(key string) string) Option { return func(c *config) { c.rename = rename } }

// WithReversedAxes is for a network that was trained on cells in z, y, x order, as is the
// custom with spconv, and will be given x, y, z. Write its geometry in x, y, z order too.
// Its images, which were y by x, are then x by y, so their kernels are transposed as well.
func WithReversedAxes() Option { return func(c *config) { c.reversed = true } }

// Load replaces every tensor of a module with the checkpoint's, in the same dtype and on
// the same device. Keys that are missing or left over are a [*KeyError], but for
// counters, such as global_step, and the state of an optimizer or a scheduler. After an
// error the module is as it was.
//
// The layers of package nn are converted from the library's layout. A tensor that is a
// field of the caller's own type is copied as it is stored.
func Load(module any, path string, from Library, opts ...Option) error {
	slots, err := moduleSlots(module)
	if err != nil {
		return err
	}
	return fill(slots, path, from, opts)
}

// LoadGraph is [Load] for a traced or loaded graph. It returns a copy with the new weights.
func LoadGraph(g *graph.Graph, path string, from Library, opts ...Option) (*graph.Graph, error) {
	if err := g.Verify(); err != nil {
		return nil, err
	}
	old, replaced := (*ir.Handle)(g).Graph(), map[*op.Value]*op.Value{}
	slots, err := graphSlots(old, replaced)
	if err == nil {
		err = fill(slots, path, from, opts)
	}
	if err != nil {
		return nil, err
	}
	fresh, err := ir.WithConstants(old, replaced)
	if err != nil {
		return nil, err
	}
	return (*graph.Graph)(ir.Wrap(fresh)), nil
}

func fill(slots []slot, path string, from Library, opts []Option) error {
	c := config{library: from, rename: func(key string) string { return key }}
	for _, opt := range opts {
		opt(&c)
	}
	if err := from.Check(); err != nil {
		return err
	}
	f, err := tensorfile.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	stored, err := c.match(slots, f.Tensors)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	values := make([]*op.Value, len(slots))
	for i, s := range slots {
		if values[i], err = c.convert(s, stored[i], path); err != nil {
			for _, v := range values {
				v.Free()
			}
			return err
		}
	}
	for i, s := range slots {
		s.set(values[i])
	}
	return nil
}

// Contents describes a checkpoint.
type Contents struct {
	// Format is "pytorch" or "safetensors".
	Format  string   `json:"format"`
	Tensors []Tensor `json:"tensors"`
}

// Tensor describes a stored tensor.
type Tensor struct {
	// Name is the keys that lead to it, joined by dots, as in "state_dict.stem.kernel".
	Name string `json:"name"`
	// DType is spelt as safetensors spells it: F32, F16, I64 and so on.
	DType string `json:"dtype"`
	Shape []int  `json:"shape"`
}

// List describes a checkpoint, without reading the values of its tensors.
func List(path string) (*Contents, error) {
	f, err := tensorfile.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	c := &Contents{f.Format, make([]Tensor, len(f.Tensors))}
	for i, t := range f.Tensors {
		c.Tensors[i] = Tensor{t.Name, string(t.DType), append([]int{}, t.Shape...)}
	}
	return c, nil
}
