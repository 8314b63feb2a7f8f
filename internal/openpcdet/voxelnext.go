package openpcdet

import (
	"slices"

	"github.com/golattice/go-lattice/conv"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/bev"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/nn"
)

// VoxelNeXt is a backbone that stays sparse. It sums its three coarsest levels, seen from above, on the cells of the first.
type VoxelNeXt struct {
	ConvInput, Conv1, Conv2, Conv3, Conv4, Conv5, Conv6 nn.Sequential
	ConvOut, SharedConv                                 nn.Sequential

	size [3]int // of the sum
}

// Forward implements nn.Module.
func (v *VoxelNeXt) Forward(x *lattice.Tensor) (*lattice.Tensor, error) {
	defer nn.Enter(v, &x)()
	x, err := chain(x, v.ConvInput, v.Conv1, v.Conv2, v.Conv3)
	if err != nil {
		return nil, err
	}
	if x, err = v.Sum(x); err != nil {
		return nil, err
	}
	// The sum has no spatial range to clip at.
	return chain(x, v.ConvOut, nn.Crop{Hi: v.size}, v.SharedConv)
}

// Sum runs the last three stages on the output of the third, and sums them.
func (v *VoxelNeXt) Sum(x *lattice.Tensor) (sum *lattice.Tensor, err error) {
	for _, stage := range []nn.Sequential{v.Conv4, v.Conv5, v.Conv6} {
		if x, err = stage.Forward(x); err != nil {
			return nil, err
		}
		flat, err := op.Apply(bev.Flatten{Axis: 2, Stride: 1, Reduction: backend.Sum}, (*op.Value)(x))
		if err != nil {
			return nil, err
		}
		if sum, err = addCoarser(sum, (*lattice.Tensor)(flat)); err != nil {
			return nil, err
		}
	}
	return sum, nil
}

// addCoarser adds each row of coarse to the first of the cells of sum that it covers. sum may be nil.
func addCoarser(sum, coarse sparse) (sparse, error) {
	if sum == nil {
		return coarse, nil
	}
	spread := kmap.Cube(1)
	for axis := range spread.Stride {
		spread.Stride[axis] = coarse.Stride()[axis] / sum.Stride()[axis]
	}
	fine, err := conv.TransposedPool(coarse, spread)
	if err != nil {
		return nil, err
	}
	return lattice.Add(sum, fine)
}

func (b *builder) voxelNeXt(s *section) *VoxelNeXt {
	widths := optional(s, "CHANNELS", [5]int{16, 32, 64, 128, 128})
	out := optional(s, "OUT_CHANNEL", 128)
	s.checkCounts("CHANNELS", 1, widths[:]...)
	s.checkCounts("OUT_CHANNEL", 1, out)
	if widths[3] != widths[4] {
		s.fail("CHANNELS", "must end in two equal numbers, since those levels are summed")
	}
	v := &VoxelNeXt{ConvInput: b.plain(widths[0])}
	b.levels(v, s, widths, [6]int{2, 2, 2, 2, 2, 2}, out, false)
	return v
}

func (b *builder) flatVoxelNeXt(s *section) *VoxelNeXt {
	widths := [5]int{32, 64, 128, 256, 256}
	if b.channels != widths[0] || b.size[2] != 1 {
		s.fail("NAME", "is for pillars of %d channels", widths[0])
	}
	v := &VoxelNeXt{}
	b.levels(v, s, widths, [6]int{3, 4, 6, 3, 3, 3}, 256, true)
	return v
}

// levels makes the layers of v after the first. The last two stages share a width and a kernel.
func (b *builder) levels(v *VoxelNeXt, s *section, widths [5]int, blocks [6]int, out int, flat bool) {
	const key, widest = "SPCONV_KERNEL_SIZES", 31
	sides := optional(s, key, [4]int{3, 3, 3, 3})
	if slices.Min(sides[:]) < 1 || slices.Max(sides[:]) > widest {
		s.fail(key, "must be from 1 to %d", widest)
		return
	}
	v.Conv1 = b.residuals(blocks[0], flat, true)
	for i, stage := range []*nn.Sequential{&v.Conv2, &v.Conv3, &v.Conv4, &v.Conv5, &v.Conv6} {
		first := b.down(widths[min(i+1, 4)], halving(sides[min(i, 3)], flat))
		*stage = append(nn.Sequential{first}, b.residuals(blocks[i+1], flat, true)...)
		if stage == &v.Conv4 {
			v.size = [3]int{b.size[0], b.size[1], 1}
		}
	}
	growing := box(3, true)
	growing.Padding = [3]int{1, 1, 0}
	in, own := b.spend(growing.Volume(), b.channels, out)
	v.ConvOut = b.activated(b.StridedConv(in, own, growing), out, backboneEps)
	v.SharedConv = b.activated(b.submanifold(out, out, box(3, true), true), out, defaultEps)
	b.channels, b.size = out, v.size
}
