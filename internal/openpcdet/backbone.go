package openpcdet

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/golattice/go-lattice/feature"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/nn"
)

// eightfold is the sparse backbone of SECOND and CenterPoint, which ends at stride 8.
type eightfold struct {
	ConvInput, Conv1, Conv2, Conv3, Conv4, ConvOut nn.Sequential
}

func (e *eightfold) Forward(x sparse) (sparse, error) {
	defer nn.Enter(e, &x)()
	return chain(x, e.ConvInput, e.Conv1, e.Conv2, e.Conv3, e.Conv4, e.ConvOut)
}

// chain is nn.Sequential, for modules that have their places elsewhere.
func chain(x sparse, modules ...nn.Module) (_ sparse, err error) {
	for _, m := range modules {
		if x, err = m.Forward(x); err != nil {
			return nil, err
		}
	}
	return x, nil
}

// residual is two convolutions and a shortcut.
type residual struct {
	Conv1, Conv2 *nn.SubmanifoldConv
	Norm1        *nn.BatchNorm `lattice:"bn1"`
	Norm2        *nn.BatchNorm `lattice:"bn2"`
}

func (r *residual) Forward(x sparse) (sparse, error) {
	defer nn.Enter(r, &x)()
	y, err := chain(x, r.Conv1, r.Norm1, nn.ReLU{}, r.Conv2, r.Norm2)
	if err != nil {
		return nil, err
	}
	if y, err = lattice.Add(y, x); err != nil {
		return nil, err
	}
	return feature.ReLU(y)
}

func (b *builder) residuals(count int, flat, bias bool) (blocks nn.Sequential) {
	c, kernel := b.channels, box(3, flat)
	for range count {
		blocks = append(blocks, &residual{
			b.submanifold(c, c, kernel, bias), b.submanifold(c, c, kernel, bias), b.norm(c, backboneEps), b.norm(c, backboneEps),
		})
	}
	return blocks
}

// plain is a submanifold convolution to out channels, batch norm and ReLU.
func (b *builder) plain(out int) nn.Sequential {
	c := b.submanifold(b.channels, out, kmap.Cube(3), false)
	b.channels = out
	return b.activated(c, out, backboneEps)
}

// down is a strided convolution to out channels, batch norm and ReLU.
func (b *builder) down(out int, g kmap.Geometry) nn.Sequential {
	for axis, n := range b.size {
		b.size[axis] = max(n+2*g.Padding[axis]-g.Size[axis]+g.Stride[axis], 0) / g.Stride[axis]
	}
	if slices.Min(b.size[:]) < 1 {
		b.config.root.fail("DATA_CONFIG", "has %v voxels along x, y and z, which is too few for the backbone's strides", b.Input.Grid())
	}
	in, own := b.spend(g.Volume(), b.channels, out)
	c := b.StridedConv(in, own, g)
	c.Clip = true
	b.channels = out
	return b.activated(c, out, backboneEps)
}

// halving returns a kernel of stride 2 that is padded to be centred.
func halving(side int, flat bool) kmap.Geometry {
	g := box(side, flat).WithStride(2).WithPadding(side / 2)
	if flat {
		g.Stride[2], g.Padding[2] = 1, 0
	}
	return g
}

// backbone returns nil if there is none.
func (b *builder) backbone(model *section, kind string) nn.Module {
	if kind != "VoxelNeXt" && !model.has("BACKBONE_3D") {
		return nil
	}
	s := model.section("BACKBONE_3D")
	defer s.done()
	if kind == "VoxelNeXt" && s.choice("NAME", "VoxelResBackBone8xVoxelNeXt", "VoxelResBackBone8xVoxelNeXt2D") == "VoxelResBackBone8xVoxelNeXt2D" {
		return b.flatVoxelNeXt(s)
	}
	b.size[2]++ // OpenPCDet's sparse shape has one plane more than its grid
	b.Input.SpatialRange[2]++
	if kind == "VoxelNeXt" {
		return b.voxelNeXt(s)
	}
	return b.eightfold(s)
}

func (b *builder) eightfold(s *section) *eightfold {
	widest := 64
	blocks := func(count int) (layers nn.Sequential) {
		for range count {
			layers = append(layers, b.plain(b.channels))
		}
		return layers
	}
	if s.choice("NAME", "VoxelBackBone8x", "VoxelResBackBone8x") == "VoxelResBackBone8x" {
		bias := optional(s, "USE_BIAS", true)
		widest, blocks = 128, func(int) nn.Sequential { return b.residuals(2, false, bias) }
	}
	stage := func(out int, g kmap.Geometry) nn.Sequential {
		first := b.down(out, g)
		return append(nn.Sequential{first}, blocks(2)...)
	}
	unpaddedInZ := halving(3, false)
	unpaddedInZ.Padding[2] = 0
	last := kmap.Geometry{Size: [3]int{1, 1, 3}, Stride: [3]int{1, 1, 2}, Padding: lastPadding(s)}

	e := &eightfold{ConvInput: b.plain(16)}
	e.Conv1 = blocks(1)
	e.Conv2 = stage(32, halving(3, false))
	e.Conv3 = stage(64, halving(3, false))
	e.Conv4 = stage(widest, unpaddedInZ)
	e.ConvOut = b.down(128, last)
	return e
}

// lastPadding is one number, or z, y and x.
func lastPadding(s *section) (padding [3]int) {
	const key = "last_pad"
	if node, _, _ := s.find(key); node.Kind == yaml.SequenceNode {
		padding = optional(s, key, padding)
		slices.Reverse(padding[:])
	} else {
		n := optional(s, key, 0)
		padding = [3]int{n, n, n}
	}
	s.checkCounts(key, 0, padding[:]...)
	return padding
}
