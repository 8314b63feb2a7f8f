package op

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
)

// The operators here make a bird's-eye view. Each works out on the host where its
// rows go, and moves the features on the device. Axis is 0, 1 or 2.

func checkAxis(x *Value, axis int) error {
	if axis < 0 || axis > 2 {
		return fault.New(fault.ErrArgument, "there is no such axis: choose X, Y or Z")
	}
	return expectSparse(x, "input")
}

// Flatten merges the rows of each column of cells along Axis, after dividing the
// other coordinates by Stride.
type Flatten struct {
	Axis, Stride int
	Reduction    backend.Reduction
	KeepRange    bool
}

func (f Flatten) String() string { return fmt.Sprintf("%v along axis %d", f.Reduction, f.Axis) }

func (f Flatten) merged(s *Support) (merged, error) {
	return derive(s, s, f, func() (merged, error) {
		l := s.layout
		for axis := range l.Stride {
			l.Stride[axis] *= f.Stride
		}
		if !f.KeepRange {
			l.Ranged, l.Range = false, [3]int{}
		}
		if s.traced() {
			return merged{Support: NewSupport(s.device, nil, l)}, l.Check()
		}
		cells, err := s.onHost()
		if err != nil {
			return merged{}, err
		}
		places := slices.Clone(cells)
		for i := range places {
			for axis := 1; axis < 4; axis++ {
				places[i][axis] = int32(math.Floor(float64(places[i][axis]) / float64(f.Stride)))
			}
			places[i][f.Axis+1] = 0
		}
		return merge(s.device, cells, places, l, true)
	})
}

// Infer implements Op.
func (f Flatten) Infer(in []*Value) (Type, error) {
	if f.Stride < 1 || f.Stride > backend.MaxStep {
		return Type{}, fault.New(fault.ErrArgument, "stride %d: it must be from 1 to %d", f.Stride, backend.MaxStep)
	}
	if err := checkAxis(in[0], f.Axis); err != nil {
		return Type{}, err
	}
	x := in[0].typ
	m, err := f.merged(x.Support)
	if err != nil {
		return Type{}, err
	}
	return Sparse(m.Support, x.DType, x.Channels()), nil
}

// Forward implements Op.
func (f Flatten) Forward(_ context.Context, out *Value, in []*Value) error {
	m, err := f.merged(in[0].typ.Support)
	if err != nil {
		return err
	}
	return out.backend().Reduce(out.data, in[0].data, m.groups, f.Reduction)
}

// ByHeight is x·weight[h] + bias, where h is a row's coordinate on Axis. Its
// operands are in that order.
type ByHeight struct{ Axis int }

func (h ByHeight) String() string { return fmt.Sprintf("weights by axis %d", h.Axis) }

// Infer implements Op.
func (h ByHeight) Infer(in []*Value) (Type, error) {
	if err := cmp.Or(checkAxis(in[0], h.Axis), checkWeight(in[0], in[1], 1, Any, Any, Any)); err != nil {
		return Type{}, err
	}
	if heights := in[1].typ.Shape[0]; heights < 1 || heights > backend.MaxVolume {
		return Type{}, fault.New(fault.ErrShape, "the weight has %d heights, and can have from 1 to %d", heights, backend.MaxVolume)
	}
	x, channels := in[0].typ, in[1].typ.Channels()
	return Sparse(x.Support, x.DType, channels), expectPerChannel(in[2], "bias", channels)
}

// kernelMap has one entry in each row, so it is its own inverse.
func (h ByHeight) kernelMap(s *Support, heights int) (backend.Map, error) {
	type key struct{ axis, heights int }
	return derive(s, s, key{h.Axis, heights}, func() (backend.Map, error) {
		cells, err := s.onHost()
		entries := slices.Repeat([]int32{-1}, len(cells)*heights)
		for row, c := range cells {
			at := int(c[h.Axis+1])
			if at < 0 || at >= heights {
				return nil, fault.New(fault.ErrRange, "row %d has cell %v, but there are weights only for heights 0 to %d", row, c, heights-1)
			}
			entries[row*heights+at] = int32(row)
		}
		table, errTable := uploadRows(s.device, entries)
		defer table.Free()
		if err := cmp.Or(err, errTable); err != nil {
			return nil, err
		}
		return s.device.backend.LoadMap(backend.View(table.data.Buffer, backend.Int32, len(cells), heights), len(cells))
	})
}

// Forward implements Op.
func (h ByHeight) Forward(ctx context.Context, out *Value, in []*Value) error {
	m, errMap := h.kernelMap(out.typ.Support, in[1].typ.Shape[0])
	w, errWeights := Conv{Groups: 1}.weights(in[1], out.typ.DType)
	t := temporaries{err: cmp.Or(errMap, errWeights)}
	defer t.free()
	e := t.scaling(out, nil, in[2])
	t.do(func() error { return out.backend().Conv(ctx, out.data, in[0].data, w.plain, m, e) })
	return t.err
}

// Rasterize sums rows into a dense (B,C,U,V) image of Size cells from Offset, where
// U and V are the axes other than Axis. With Stack, channel c of height h is channel
// c·H + h, and rows at other heights than those H are left out.
type Rasterize struct {
	Axis         int
	Size, Offset [3]int
	Stack        bool
}

func (r Rasterize) String() string {
	return fmt.Sprintf("image of size %v along axis %d", r.Size, r.Axis)
}

// axes returns U and V, and the number of heights that are kept apart.
func (r Rasterize) axes() (u, v, heights int) {
	others := slices.Delete([]int{0, 1, 2}, r.Axis, r.Axis+1)
	if heights = 1; r.Stack {
		heights = r.Size[r.Axis]
	}
	return others[0], others[1], heights
}

// Infer implements Op.
func (r Rasterize) Infer(in []*Value) (Type, error) {
	if err := checkAxis(in[0], r.Axis); err != nil {
		return Type{}, err
	}
	x := in[0].typ
	u, v, heights := r.axes()
	if min(r.Size[u], r.Size[v], heights) < 1 {
		return Type{}, fault.New(fault.ErrArgument, "the size must be positive")
	}
	batches, err := x.Support.batchCount()
	_, errSize := denseRows(max(batches, 1), r.Size[u], r.Size[v], heights)
	return Type{Device: x.Device, DType: x.DType, Shape: []int{batches, heights * x.Channels(), r.Size[u], r.Size[v]}}, cmp.Or(err, errSize)
}

// places counts the pixels of an image, at each height that is kept apart.
func (r Rasterize) places() int {
	u, v, heights := r.axes()
	return heights * r.Size[u] * r.Size[v]
}

// groups has one for each batch and place, in the order batch, height, U, V.
func (r Rasterize) groups(s *Support, batches int) (backend.Groups, error) {
	u, v, heights := r.axes()
	return derive(s, s, r, func() (backend.Groups, error) {
		cells, err := s.onHost()
		if err != nil {
			return backend.Groups{}, err
		}
		groupOf := make([]int32, len(cells))
		for row, c := range cells {
			at := func(axis int) int { return int(c[axis+1]) - r.Offset[axis] }
			height := 0
			if r.Stack {
				height = at(r.Axis)
			}
			if at(u) < 0 || at(u) >= r.Size[u] || at(v) < 0 || at(v) >= r.Size[v] {
				return backend.Groups{}, outside(row, c, r.Size)
			}
			groupOf[row] = -1
			if height >= 0 && height < heights {
				groupOf[row] = int32(((int(c[0])*heights+height)*r.Size[u]+at(u))*r.Size[v] + at(v))
			}
		}
		return groupRows(s.device, cells, groupOf, batches*r.places())
	})
}

// Forward implements Op.
func (r Rasterize) Forward(_ context.Context, out *Value, in []*Value) error {
	x, s := in[0], in[0].typ.Support
	batches := out.typ.Shape[0]
	groups, err := r.groups(s, batches)
	t := temporaries{err: err}
	defer t.free()
	sums := t.compute(s.device, x.typ.DType, batches*r.places(), x.data.Cols, func(dst backend.Matrix) error {
		return x.backend().Reduce(dst, x.data, groups, backend.Sum)
	})
	sizes := []int{batches, x.data.Cols, r.places()}
	strides := []int{r.places() * x.data.Cols, 1, x.data.Cols}
	t.do(func() error { return x.backend().Rearrange(out.data, sums.data, sizes, strides) })
	return t.err
}
