package bev

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
)

// View is embedded in the two operators between cells and a (B,C,U,V) image, each of which is the other's
// gradient. The image shows Size cells from Offset, and U and V are the axes other than Axis.
//
// With Stack, channel c of height h is the image's channel c·H + h, and there is no place for other heights
// than those H. Without it, all heights share a pixel.
type View struct {
	Axis   int    `json:"axis"`
	Size   [3]int `json:"size"`
	Offset [3]int `json:"offset"`
	Stack  bool   `json:"stack"`
}

func init() {
	usual := View{Axis: vertical}
	op.Define(Rasterize{usual}, op.Definition{Name: "to_image", Operands: []string{"x"}, Needs: backend.Pooling})
	op.Define(Sample{usual}, op.Definition{Name: "from_image", Operands: []string{"image", "target"}, Needs: backend.Arithmetic})
}

// Anchored implements op.Anchored.
func (View) Anchored() bool { return true }

// axes returns U and V, and the number of heights that are kept apart.
func (w View) axes() (u, v, heights int) {
	others := slices.Delete([]int{0, 1, 2}, w.Axis, w.Axis+1)
	if w.Stack {
		return others[0], others[1], w.Size[w.Axis]
	}
	return others[0], others[1], 1
}

func (w View) check() error {
	if err := checkAxis(w.Axis); err != nil {
		return err
	}
	u, v, heights := w.axes()
	if min(w.Size[u], w.Size[v], heights) < 1 {
		return fault.New(fault.ErrArgument, "the size must be positive")
	}
	return op.CheckDense(w.Size[u], w.Size[v], heights)
}

// places counts the pixels of an image, at each height that is kept apart.
func (w View) places() int {
	u, v, heights := w.axes()
	return heights * w.Size[u] * w.Size[v]
}

// numbering checks that the image shows the cells of s. It numbers the places by batch, height, U and V.
// A row at another height has none.
func (w View) numbering(s *op.Support) (backend.Numbering, error) {
	u, v, _ := w.axes()
	n := backend.Numbering{Box: backend.Everywhere(), BatchStep: w.places()}
	show := func(axis, step int) {
		n.Box, n.Steps[axis] = n.Along(axis, w.Offset[axis], w.Offset[axis]+w.Size[axis]), step
	}
	show(v, 1)
	show(u, w.Size[v])
	err := s.Within(n.Box, outside(w.Size))
	if w.Stack {
		show(w.Axis, w.Size[u]*w.Size[v])
	}
	return n, err
}

func outside(size [3]int) func(int, backend.Cell) error {
	return func(row int, cell backend.Cell) error {
		return fault.New(fault.ErrRange, "row %d has cell %v, which falls outside the size %v: crop the tensor first", row, cell, size)
	}
}

// draw sums the rows of x into that many images. It returns the first error of s so far.
func (w View) draw(s *op.Scratch, images backend.Matrix, batches int, x *op.Value) error {
	type key struct {
		View
		batches int
	}
	on := x.Support()
	groups := op.Try(s, func() (backend.Groups, error) {
		return op.Derive(on, on, key{w, batches}, func() (backend.Groups, error) {
			n, err := w.numbering(on)
			if err != nil {
				return backend.Groups{}, err
			}
			return on.GroupByPlace(n, batches*w.places())
		})
	})
	sums := s.Matrix(batches*w.places(), x.Channels(), func(dst backend.Matrix) error {
		return s.Backend().Reduce(dst, x.Data(), groups, backend.Sum)
	})
	return s.PermuteInto(images, sums.Data(), []int{batches, w.places(), x.Channels()}, 0, 2, 1)
}

// Rasterize sums the rows of a sparse value into an image.
type Rasterize struct{ View }

func (r Rasterize) String() string {
	return fmt.Sprintf("image of size %v along axis %d", r.Size, r.Axis)
}

// Infer implements op.Op.
func (r Rasterize) Infer(in []*op.Value) (op.Type, error) {
	x := in[0]
	if err := cmp.Or(r.check(), op.ExpectSparse(x, "input")); err != nil {
		return op.Type{}, err
	}
	u, v, heights := r.axes()
	batches, err := x.Support().BatchCount()
	t := x.Type().Dense(batches, heights*x.Channels(), r.Size[u], r.Size[v])
	return t, cmp.Or(err, op.CheckDense(t.Shape...))
}

// Forward implements op.Kernel.
func (r Rasterize) Forward(ctx context.Context, out *op.Value, in []*op.Value) error {
	s := op.NewScratch(ctx, out)
	defer s.Free()
	return r.draw(s, out.Data(), out.Dims()[0], in[0])
}

// Backward implements op.Differentiable.
func (r Rasterize) Backward(p *op.Pullback) {
	p.Give(0, func() *op.Value { return p.Apply(Sample(r), p.Dy, p.In[0]) })
}

// LikelyRows implements op.Estimator.
func (Rasterize) LikelyRows([]*op.Value, []float64) float64 { return 1 }

// Sample gives each cell of a target the features of its place in an image, or zeros if it has none.
type Sample struct{ View }

func (o Sample) String() string {
	return fmt.Sprintf("cells from an image of size %v along axis %d", o.Size, o.Axis)
}

// Infer implements op.Op.
func (o Sample) Infer(in []*op.Value) (op.Type, error) {
	image, target := in[0], in[1]
	if err := cmp.Or(o.check(), op.ExpectCells(target, "target")); err != nil {
		return op.Type{}, err
	}
	u, v, heights := o.axes()
	if err := op.ExpectFloats(image, "image", op.Any, op.Any, o.Size[u], o.Size[v]); err != nil {
		return op.Type{}, err
	}
	images, channels := image.Dims()[0], image.Dims()[1]
	batches, err := target.Support().BatchCount()
	switch {
	case err != nil:
		return op.Type{}, err
	case channels < 1 || channels%heights != 0:
		return op.Type{}, fault.New(fault.ErrShape, "the image's %d channels do not divide into %d heights", channels, heights)
	case images != op.Any && images < batches:
		return op.Type{}, fault.New(fault.ErrShape, "there are %d images for %d batches", images, batches)
	}
	return op.Sparse(target.Support(), image.DType(), channels/heights), op.CheckDense(image.Dims()...)
}

// Forward implements op.Kernel.
func (o Sample) Forward(ctx context.Context, out *op.Value, in []*op.Value) error {
	s := op.NewScratch(ctx, out)
	defer s.Free()
	image := in[0]
	batches := image.Dims()[0]
	rows := s.Matrix(batches*o.places(), out.Channels(), func(dst backend.Matrix) error {
		return s.PermuteInto(dst, image.Data(), []int{batches, out.Channels(), o.places()}, 0, 2, 1)
	})
	n := op.Try(s, func() (backend.Numbering, error) { return o.numbering(out.Support()) })
	places := s.Make(func() (*op.Value, error) { return out.Support().Places(n) })
	return s.Do(func() error { return s.Backend().Gather(out.Data(), rows.Data(), places.Data(), 0) })
}

// Backward implements op.Differentiable.
func (o Sample) Backward(p *op.Pullback) {
	image := p.In[0]
	p.Give(0, func() *op.Value {
		return p.Like(image, func(dst backend.Matrix) error { return o.draw(p.Scratch, dst, image.Dims()[0], p.Dy) })
	})
}
