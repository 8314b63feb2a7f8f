package bench

import (
	"math/rand/v2"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/tensor"
)

// fixture is the input that all cases share.
type fixture struct {
	Options
	device  *tensor.Device
	backend backend.Backend
	cloud   *cloud.Cloud

	featureNames  string // four channels, as the benchmark network takes
	xyz, features *tensor.Tensor
	voxels        *lattice.Tensor
	coords        *tensor.Tensor
	skipped       int
	isSample      bool // for a check, and not to be timed
}

func newFixture(d *tensor.Device, c *cloud.Cloud, o Options) (f *fixture, err error) {
	f = &fixture{Options: o, device: d, cloud: c, featureNames: "x,y,z,intensity"}
	intensity, missing := c.Attribute("intensity")
	if missing != nil {
		f.featureNames = "x,y,z,one"
	}
	n := len(c.Points)
	xyz, features := make([]float32, 0, 3*n), make([]float32, 0, 4*n)
	for i, p := range c.Points {
		fourth := 1.0
		if missing == nil {
			fourth = intensity.At(i)
		}
		xyz = append(xyz, float32(p[0]), float32(p[1]), float32(p[2]))
		features = append(append(features, xyz[3*i:]...), float32(fourth))
	}
	if f.xyz, err = tensor.New(d, xyz, n, 3); err != nil {
		return nil, err
	}
	if f.features, err = tensor.New(d, features, n, 4); err != nil {
		return nil, err
	}
	var points *lattice.Points
	if f.voxels, points, err = lattice.Voxelize(f.xyz, f.features, lattice.Cubes(f.VoxelSize)); err != nil {
		return nil, err
	}
	f.backend, f.skipped = (*op.Device)(d).Backend(), points.Skipped()
	f.coords, err = f.voxels.Coords()
	return f, err
}

// noise returns a tensor of values uniform in ±bound, in the fixture's precision.
func (f *fixture) noise(bound float32, shape ...int) (*tensor.Tensor, error) {
	random := rand.New(rand.NewPCG(1, uint64(len(shape))))
	t := op.Type{Device: (*op.Device)(f.device), DType: backend.Float32, Shape: shape}
	v, err := op.Generate(t, func() float32 { return (2*random.Float32() - 1) * bound })
	if err != nil {
		return nil, err
	}
	return (*tensor.Tensor)(v).Cast(f.floats())
}

// floats returns the type of the features that go in and come out.
func (f *fixture) floats() tensor.DType {
	if f.Precision == tensor.Int8 {
		return tensor.Float32
	}
	return f.Precision
}
