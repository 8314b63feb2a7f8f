package cuda

import (
	"context"
	"fmt"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/cuda/kernels"
	"github.com/golattice/go-lattice/internal/parallel"
)

// weights are packed for one kernel. For a tiled one each group is laid out as
// pack_weights in copy.cu says; for the direct one they are as they were given.
type weights struct {
	packed                 backend.Matrix
	kernel                 kernel
	volume, groups, blocks int
	direct                 bool
	// unfolded weights are those of a linear layer, for the input rows of all positions side by side.
	unfolded bool
}

// A group with fewer input channels would leave most of a tile's step empty.
const leastTiledDepth = 8

// deepKernel sums the parts of a kernel apart (see conv.cuh).
const deepKernel = "conv_deep"

var addParts = kernel{"direct", "add_parts"}

func (w *weights) Free() { w.packed.Free() }

// convKernel returns the kernel for a layer, and the output channels in a block. The rows have no say in it,
// or a tile of a cloud would not get the bits of the whole.
func (b *Backend) convKernel(dtype backend.DType, volume, cin, cout int) (k kernel, width int) {
	// Each block loads the inputs again, which costs about as much as 32 channels do.
	cost := func(width int) int { return parallel.Chunks(cout, width) * (width + 32) }
	width = 32
	for _, wider := range []int{64, 96, 128} {
		if cost(wider) < cost(width) {
			width = wider
		}
	}
	switch {
	case dtype == backend.Float32 && b.info.TF32:
		k.file = "conv_tf32"
	case dtype == backend.Float32:
		k.file = "conv_f32"
	case dtype == backend.Float16:
		k.file = "conv_f16"
	case b.Device.Card().Capability < 80:
		k.file, width = "conv_bf16", 32
	default:
		k.file = "conv_bf16"
	}
	if k.name = fmt.Sprint("conv_", width); width == 128 && cin >= 128 && volume >= 27 {
		k.name = deepKernel
	}
	return k, width
}

// Pack implements backend.Convolver.
func (b *Backend) Pack(src backend.Matrix, volume, groups int) (_ backend.Weights, err error) {
	const mostUnfolded = 125 // positions
	t := b.begin()
	defer t.End(&err)
	w, depth, cols := &weights{volume: volume, groups: groups}, src.Rows/volume, src.Cols/groups
	if w.direct = src.DType == backend.Float64 || groups > 1 && depth < leastTiledDepth; w.direct {
		w.kernel, w.packed = computing("direct", "convolve", src.DType), t.alloc(src.DType, src.Rows, src.Cols)
		t.copy(w.packed, src)
		t.keep(w.packed)
		return w, nil
	}
	narrow := depth < leastTiledDepth && depth*src.DType.Size() <= kernels.StepBytes/4
	if w.unfolded = narrow && groups == 1 && volume > 1 && volume <= mostUnfolded; w.unfolded {
		volume, depth = 1, src.Rows
	}
	k, width := b.convKernel(src.DType, volume, depth, cols)
	stepChannels := kernels.StepBytes / src.DType.Size()
	steps, blocks := parallel.Chunks(depth, stepChannels), parallel.Chunks(cols, width)
	w.kernel, w.blocks, w.packed = k, blocks, t.alloc(src.DType, groups, volume*steps*blocks*width*stepChannels)
	for g := range groups {
		t.each(moving("pack_weights", src.DType), w.packed.Cols, w.packed.Row(g), src.Columns(g*cols, cols), src.Stride, depth, cols, steps, blocks*width)
	}
	t.keep(w.packed)
	return w, nil
}

// Conv implements backend.Convolver.
func (b *Backend) Conv(ctx context.Context, dst, src backend.Matrix, packed backend.Weights, through backend.Map, e backend.Epilogue) (err error) {
	t := b.begin()
	defer t.End(&err)
	w, m := packed.(*weights), &tiledMap{}
	if through != nil {
		m = through.(*tiledMap)
	}
	t.Do(ctx.Err)
	t.Do(b.tileAll)
	depth, cols := src.Cols/w.groups, dst.Cols/w.groups
	switch {
	case w.direct:
		t.eachElement(w.kernel, dst, matrix(dst), epilogue(e), matrix(src), m.entries, w.volume, matrix(w.packed), depth, cols)
	case w.unfolded:
		t.multiply(dst, t.unfold(src, m.entries), w, 0, 1, tiles{}, e)
	default:
		for g := range w.groups {
			own := e
			for _, part := range []*backend.Matrix{&own.Scale, &own.Shift, &own.Residual} {
				*part = part.Columns(g*cols, cols)
			}
			t.multiply(dst.Columns(g*cols, cols), src.Columns(g*depth, depth), w, g, w.volume, m.tiles, own)
		}
	}
	t.activateRest(dst, e)
	return nil
}

// unfold puts the input rows of each output side by side, in rows that are whole 16-byte loads.
func (t *task) unfold(src, entries backend.Matrix) backend.Matrix {
	inLoad := 16 / src.DType.Size()
	wide := t.alloc(src.DType, entries.Rows, parallel.Chunks(entries.Cols*src.Cols, inLoad)*inLoad)
	t.eachElement(moving("unfold", src.DType), wide, wide, src, src.Stride, src.Cols, entries, entries.Cols)
	return wide
}

// multiply runs a tiled kernel on one group.
func (t *task) multiply(dst, src backend.Matrix, w *weights, group, volume int, m tiles, e backend.Epilogue) {
	grid, parts := [2]int{parallel.Chunks(dst.Rows, kernels.TileRows), w.blocks}, backend.Matrix{}
	// A multiprocessor runs two blocks of that kernel at a time.
	split := w.kernel.name == deepKernel && grid[0]*grid[1] < 2*t.Device().Card().Multiprocessors
	if split {
		grid[1], parts = grid[1]*kernels.Parts, t.alloc(backend.Float32, kernels.Parts*dst.Rows, dst.Cols)
	}
	t.launch(w.kernel, grid, kernels.ConvThreads, dst, dst.Stride, src, src.Stride, w.packed.Row(group),
		dst.Rows, src.Cols, dst.Cols, volume, m.order, m.positions, m.lists, epilogue(e), w.blocks, parts)
	if split {
		t.eachElement(addParts, dst, matrix(dst), epilogue(e), parts)
	}
}

// Pool implements backend.Pooler.
func (b *Backend) Pool(dst, src backend.Matrix, m backend.Map, r backend.Reduction, shares backend.Matrix) (err error) {
	t := b.begin()
	defer t.End(&err)
	t.eachElement(computing("direct", "pool", dst.DType), dst, matrix(dst), matrix(src), m.(*tiledMap).entries, m.Volume(), int(r), shares)
	return nil
}
