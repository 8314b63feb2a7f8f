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
}

// A group with fewer input channels would leave most of a tile's step empty.
const leastTiledDepth = 8

func (w *weights) Free() { w.packed.Free() }

// convKernel returns the kernel for a layer, and the output channels in a block.
func (b *Backend) convKernel(dtype backend.DType, cout int) (k kernel, width int) {
	// Each block loads the inputs again, which costs about as much as 32 channels do.
	cost := func(width int) int { return parallel.Chunks(cout, width) * (width + 32) }
	width = 32
	for _, wider := range []int{64, 96, 128} {
		if cost(wider) < cost(width) {
			width = wider
		}
	}
	file, name := "conv_mma", "BF16"
	switch {
	case dtype == backend.Float32:
		file, name = "conv_fma", "F32"
	case dtype == backend.Float16:
		name = "F16"
	case b.Device.Card().Capability < 80:
		file, width = "conv_fma", 32
	}
	return kernel{file, fmt.Sprintf("conv_%s_%d", name, width)}, width
}

// Pack implements backend.Convolver.
func (b *Backend) Pack(src backend.Matrix, volume, groups int) (_ backend.Weights, err error) {
	t := b.begin()
	defer t.End(&err)
	w, depth, cols := &weights{volume: volume, groups: groups}, src.Rows/volume, src.Cols/groups
	if w.direct = src.DType == backend.Float64 || groups > 1 && depth < leastTiledDepth; w.direct {
		w.kernel, w.packed = computing("direct", "convolve", src.DType), t.alloc(src.DType, src.Rows, src.Cols)
		t.copy(w.packed, src)
	} else {
		k, width := b.convKernel(src.DType, cols)
		stepChannels := kernels.StepBytes / src.DType.Size()
		steps, blocks := parallel.Chunks(depth, stepChannels), parallel.Chunks(cols, width)
		w.kernel, w.blocks, w.packed = k, blocks, t.alloc(src.DType, groups, volume*steps*blocks*width*stepChannels)
		for g := range groups {
			t.each(moving("pack_weights", src.DType), w.packed.Cols, w.packed.Row(g), src.Columns(g*cols, cols), src.Stride, depth, cols, steps, blocks*width)
		}
	}
	t.keep(w.packed)
	return w, nil
}

// Conv implements backend.Convolver.
func (b *Backend) Conv(ctx context.Context, dst, src backend.Matrix, packed backend.Weights, m backend.Map, e backend.Epilogue) (err error) {
	t := b.begin()
	defer t.End(&err)
	w, tiles := packed.(*weights), &tiledMap{}
	if m != nil {
		tiles = m.(*tiledMap)
	}
	t.Do(ctx.Err)
	depth, cols := src.Cols/w.groups, dst.Cols/w.groups
	if w.direct {
		t.eachElement(w.kernel, dst, matrix(dst), epilogue(e), matrix(src), tiles.entries, w.volume, matrix(w.packed), depth, cols)
	} else {
		for g := range w.groups {
			own := e
			for _, part := range []*backend.Matrix{&own.Scale, &own.Shift, &own.Residual} {
				*part = part.Columns(g*cols, cols)
			}
			t.launch(w.kernel, [2]int{parallel.Chunks(dst.Rows, kernels.TileRows), w.blocks}, kernels.ConvThreads,
				dst.Columns(g*cols, cols), dst.Stride, src.Columns(g*depth, depth), src.Stride, w.packed.Row(g),
				dst.Rows, depth, cols, w.volume, tiles.order, tiles.positions, tiles.lists, epilogue(own))
		}
	}
	t.activateRest(dst, e)
	return nil
}

// Pool implements backend.Pooler.
func (b *Backend) Pool(dst, src backend.Matrix, m backend.Map, r backend.Reduction, shares backend.Matrix) (err error) {
	t := b.begin()
	defer t.End(&err)
	t.eachElement(computing("direct", "pool", dst.DType), dst, matrix(dst), matrix(src), m.(*tiledMap).entries, m.Volume(), int(r), shares)
	return nil
}
