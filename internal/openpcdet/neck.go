package openpcdet

import (
	"math"
	"slices"

	"github.com/golattice/go-lattice/bev"
	"github.com/golattice/go-lattice/dense"
	"github.com/golattice/go-lattice/nn"
)

// neck is the 2D backbone: a chain of blocks, whose outputs are brought to one size and set side by side.
type neck struct {
	Blocks   []nn.ImageSequential
	Deblocks []nn.ImageSequential // one for each block, or none
}

// Forward implements nn.ImageLayer. With no blocks it returns x.
func (n *neck) Forward(x image) (_ image, err error) {
	defer nn.Enter(n, &x)()
	var levels []image
	for i, block := range n.Blocks {
		if x, err = block.Forward(x); err != nil {
			return nil, err
		}
		level := x
		if len(n.Deblocks) > 0 {
			if level, err = n.Deblocks[i].Forward(x); err != nil {
				return nil, err
			}
		}
		levels = append(levels, level)
	}
	if len(levels) == 0 {
		return x, nil
	}
	return dense.Cat(1, levels[0], levels[1:]...)
}

// birdsEyeView returns a nil neck for a detector that stays sparse.
func (b *builder) birdsEyeView(model *section, kind string) (bev.View, *neck) {
	if kind == "VoxelNeXt" {
		return bev.View{}, nil
	}
	s, view := model.section("MAP_TO_BEV"), bev.View{Size: b.size}
	if s.choice("NAME", "HeightCompression", "PointPillarScatter") == "PointPillarScatter" && b.size[2] != 1 {
		s.fail("NAME", "is for pillars, but there are %d voxels along z", b.size[2])
	}
	b.channels *= b.size[2]
	if said := s.count("NUM_BEV_FEATURES", 1); said != b.channels {
		s.fail("NUM_BEV_FEATURES", "is %d, but the range and the voxel size give %d", said, b.channels)
	}
	s.done()
	if !model.has("BACKBONE_2D") {
		return view, &neck{}
	}
	s = model.section("BACKBONE_2D")
	s.choice("NAME", "BaseBEVBackbone")
	defer s.done()
	return view, b.neck(s)
}

func (b *builder) neck(s *section) *neck {
	depths := optional[[]int](s, "LAYER_NUMS", nil)
	strides := optional[[]int](s, "LAYER_STRIDES", nil)
	widths := optional[[]int](s, "NUM_FILTERS", nil)
	factors := optional[[]float64](s, "UPSAMPLE_STRIDES", nil)
	upWidths := optional[[]int](s, "NUM_UPSAMPLE_FILTERS", nil)
	convForNoStride := optional(s, "USE_CONV_FOR_NO_STRIDE", false)
	s.checkCounts("LAYER_NUMS", 0, depths...)
	s.checkCounts("LAYER_STRIDES", 1, strides...)
	s.checkCounts("NUM_FILTERS", 1, widths...)
	s.checkCounts("NUM_UPSAMPLE_FILTERS", 1, upWidths...)
	switch {
	case len(strides) != len(depths) || len(widths) != len(depths):
		s.fail("LAYER_NUMS", "must be as long as LAYER_STRIDES and NUM_FILTERS")
	case len(upWidths) != len(factors) || len(factors) > 0 && len(factors) != len(depths):
		s.refuse("UPSAMPLE_STRIDES", "must be as long as NUM_UPSAMPLE_FILTERS and LAYER_NUMS")
	}

	n, total := &neck{}, 0
	var sizes [][3]int
	for i := 0; s.err == nil && i < len(depths); i++ {
		n.Blocks = append(n.Blocks, b.block(depths[i], strides[i], widths[i]))
		width, size := widths[i], b.size
		if len(factors) > 0 {
			width = upWidths[i]
			n.Deblocks = append(n.Deblocks, b.deblock(s, factors[i], convForNoStride, width, &size))
		}
		total, sizes = total+width, append(sizes, size)
	}
	if len(slices.Compact(slices.Clone(sizes))) > 1 {
		s.fail("UPSAMPLE_STRIDES", "must bring the blocks to one size, and with this range gives %v", sizes)
	}
	if len(sizes) > 0 {
		b.channels, b.size = total, sizes[0]
	}
	return n
}

func (b *builder) block(depth, stride, width int) nn.ImageSequential {
	layers := nn.ImageSequential{nn.ImageSequential{}} // in the place of the padding, which the convolution does itself
	for range 1 + depth {
		layers = append(layers, b.activated2D(b.conv2D(b.channels, width, 3, stride, false), width, backboneEps)...)
		b.size[0], b.size[1] = (b.size[0]-1)/stride+1, (b.size[1]-1)/stride+1
		b.channels, stride = width, 1
	}
	return layers
}

// deblock scales an image, and its size, by a whole factor or by the inverse of one.
func (b *builder) deblock(s *section, factor float64, convForNoStride bool, width int, size *[3]int) nn.ImageSequential {
	const greatest = 64
	side := int(math.Round(max(factor, 1/factor)))
	if !(factor >= 1.0/greatest && factor <= greatest) || factor > 1 && factor != float64(side) {
		s.fail("UPSAMPLE_STRIDES", "has %g: each is a whole number up to %d, or the inverse of one", factor, greatest)
		return nil
	}
	window := dense.Square(side).WithStride(side)
	in, out := b.spend(side*side, b.channels, width)
	if factor < 1 || factor == 1 && convForNoStride {
		size[0], size[1] = size[0]/side, size[1]/side
		return b.activated2D(b.Conv2D(in, out, window), width, backboneEps)
	}
	size[0], size[1] = size[0]*side, size[1]*side
	return b.activated2D(b.TransposedConv2D(in, out, window), width, backboneEps)
}
