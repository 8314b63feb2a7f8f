package openpcdet

import (
	"slices"

	"github.com/golattice/go-lattice/dense"
	"github.com/golattice/go-lattice/feature"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/detector"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/voxel"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/tensor"
)

// pillars gives each pillar the greatest value of each channel that a few layers make of its points.
type pillars struct {
	Layers []*pillarLayer `lattice:"pfn_layers"`
}

type pillarLayer struct {
	Linear *nn.Linear
	Norm   *nn.BatchNorm
}

// encoder returns nil for the mean of a voxel's points, which needs no layer.
func (b *builder) encoder(vfe *section) *pillars {
	const fixed, dynamic, simple = "PillarVFE", "DynPillarVFE", "DynamicPillarVFESimple2D"
	in := &b.Input
	kind := vfe.choice("NAME", "MeanVFE", fixed, dynamic, simple)
	b.channels, b.size = len(in.Features), in.Grid()
	if kind == dynamic || kind == simple {
		in.PointsInVoxel, in.AnyHeight = 0, true
		b.size[2] = 1
	} else if in.PointsInVoxel == 0 {
		vfe.fail("NAME", "is %s, which needs the step transform_points_to_voxels", kind)
	}
	if kind == "MeanVFE" {
		vfe.done()
		return nil
	}

	in.Pillars = []detector.Columns{detector.Attributes}
	absolute := required[bool](vfe, "USE_ABSLOTE_XYZ")
	if absolute {
		in.Pillars = []detector.Columns{detector.Position, detector.Attributes}
	}
	if kind == simple {
		in.Pillars = slices.Insert(in.Pillars, 0, detector.FromCenter)
	} else {
		in.Pillars = append(in.Pillars, detector.FromMean, detector.FromCenter)
	}
	if required[bool](vfe, "WITH_DISTANCE") {
		in.Pillars = append(in.Pillars, detector.Distance)
	}
	p := b.pillars(vfe)
	vfe.done("USE_CLUSTER_XYZ")
	return p
}

func (b *builder) pillars(vfe *section) *pillars {
	widths, normed := required[[]int](vfe, "NUM_FILTERS"), required[bool](vfe, "USE_NORM")
	if vfe.checkCounts("NUM_FILTERS", 2, widths...); len(widths) == 0 {
		vfe.fail("NUM_FILTERS", "is empty")
	}
	p := &pillars{}
	b.channels = b.Input.PillarChannels()
	for i, width := range widths {
		own := width
		if i < len(widths)-1 {
			own /= 2 // the other half is the pillar's
		}
		layer := &pillarLayer{Linear: b.Linear(b.spend(1, b.channels, own))}
		if normed {
			layer.Linear.Bias, layer.Norm = nil, b.norm(own, backboneEps)
		}
		p.Layers = append(p.Layers, layer)
		b.channels = width
	}
	return p
}

// encode takes the cells of the pillars, their points, and the row of each point's pillar.
func (p *pillars) encode(cells sparse, points, rows *tensor.Tensor) (greatest sparse, err error) {
	for _, layer := range p.Layers {
		if greatest != nil {
			if points, err = withOwnPillars(points, greatest, rows); err != nil {
				return nil, err
			}
		}
		if points, err = layer.apply(points); err != nil {
			return nil, err
		}
		v, err := op.Apply(voxel.Scatter{Reduction: backend.Max}, (*op.Value)(points), (*op.Value)(rows), (*op.Value)(cells))
		if err != nil {
			return nil, err
		}
		greatest = (*lattice.Tensor)(v)
	}
	return greatest, nil
}

func withOwnPillars(points *tensor.Tensor, pillars sparse, rows *tensor.Tensor) (*tensor.Tensor, error) {
	own, err := feature.Gather(pillars, rows)
	if err != nil {
		return nil, err
	}
	return dense.Cat(1, points, own)
}

func (l *pillarLayer) apply(points *tensor.Tensor) (*tensor.Tensor, error) {
	y, err := feature.Linear(points, l.Linear.Weight, l.Linear.Bias)
	if n := l.Norm; err == nil && n != nil {
		y, err = feature.BatchNorm(y, n.Mean, n.Variance, n.Weight, n.Bias, n.Eps)
	}
	if err != nil {
		return nil, err
	}
	return feature.ReLU(y)
}
