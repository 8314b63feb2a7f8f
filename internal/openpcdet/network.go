package openpcdet

import (
	"cmp"
	"encoding/json"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/bev"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/detector"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/tensor"
)

type (
	sparse = *lattice.Tensor
	image  = *tensor.Tensor
)

// Network is a detector, from voxels to the raw outputs of its heads. The stages that it lacks are nil.
type Network struct {
	Settings detector.Settings `lattice:"-"`

	Pillars  *pillars  `lattice:"vfe"`
	Backbone nn.Module `lattice:"backbone_3d"`
	Neck     *neck     `lattice:"backbone_2d"`
	Head     head      `lattice:"dense_head"`

	device *tensor.Device `lattice:"-"`
	view   bev.View
}

// head gives the outputs of all of a detector's heads. x is an image, or for VoxelNeXt, sparse.
type head interface {
	outputs(x graph.Value) ([]Output, error)
}

// Output is one of a network's.
type Output struct {
	Name  string
	Value graph.Value
}

// Build returns the network of a config, with seeded random weights.
func (c *Config) Build(d *tensor.Device, seed uint64) (*Network, error) {
	n := &Network{device: d}
	model := c.root.section("MODEL")
	kind := model.choice("NAME", "SECONDNet", "PointPillar", "CenterPoint", "VoxelNeXt")
	n.Settings.Classes = required[[]string](c.root, "CLASS_NAMES")
	n.Settings.Input = readInput(c.root.section("DATA_CONFIG"))
	b := &builder{Builder: nn.NewBuilder(d, seed), Settings: &n.Settings, config: c}
	for _, stage := range []func(){
		func() { n.Pillars = b.encoder(model.section("VFE")) },
		func() { n.Backbone = b.backbone(model, kind) },
		func() { n.view, n.Neck = b.birdsEyeView(model, kind) },
		func() { n.Head = b.head(model, kind) },
		func() { model.done("POST_PROCESSING") },
	} {
		if cmp.Or(c.err, b.Err()) == nil {
			stage()
		}
	}
	if err := cmp.Or(c.err, b.Err()); err != nil {
		return nil, err
	}
	return n, n.Settings.Check()
}

// Inputs describes those of the graph: the voxels, with the mean of their points' features. Pillars also take
// the points, and the row of each one's voxel.
func (n *Network) Inputs() []graph.Input {
	in := n.Settings.Input
	inputs := []graph.Input{{Name: "voxels", Device: n.device, Channels: len(in.Features)}}
	if n.Pillars == nil {
		return inputs
	}
	return append(inputs,
		graph.Input{Name: "points", Device: n.device, Channels: in.PillarChannels()},
		graph.Input{Name: "rows", Device: n.device, DType: tensor.Int32})
}

// Image returns the bird's-eye view of the last sparse stage.
func (n *Network) Image(x *lattice.Tensor) (*tensor.Tensor, error) {
	return bev.CompressHeight(x, n.view)
}

// Outputs runs all the stages after the pillars.
func (n *Network) Outputs(x sparse) (_ []Output, err error) {
	if n.Backbone != nil {
		if x, err = n.Backbone.Forward(x); err != nil {
			return nil, err
		}
	}
	if n.Neck == nil {
		return n.Head.outputs(x)
	}
	y, err := n.Image(x)
	if err != nil {
		return nil, err
	}
	if y, err = n.Neck.Forward(y); err != nil {
		return nil, err
	}
	return n.Head.outputs(y)
}

// ofVoxels and ofPillars give a network the Forward that tracing needs.
type (
	ofVoxels struct {
		*Network
		names []string
	}
	ofPillars struct{ *ofVoxels }
)

// Forward returns outputs of only one of the two kinds.
func (t *ofVoxels) Forward(x sparse) (images []image, onCells []sparse, err error) {
	outputs, err := t.Outputs(x)
	for _, out := range outputs {
		t.names = append(t.names, out.Name)
		switch y := out.Value.(type) {
		case image:
			images = append(images, y)
		case sparse:
			onCells = append(onCells, y)
		}
	}
	return images, onCells, err
}

func (t *ofPillars) Forward(x sparse, points, rows *tensor.Tensor) ([]image, []sparse, error) {
	x, err := t.Pillars.encode(x, points, rows)
	if err != nil {
		return nil, nil, err
	}
	return t.ofVoxels.Forward(x)
}

// Artifact returns the network as a model that can be saved.
func (n *Network) Artifact() (*artifact.Artifact, error) {
	traced := &ofVoxels{Network: n}
	var module any = traced
	if n.Pillars != nil {
		module = &ofPillars{traced}
	}
	g, err := graph.Trace(module, n.Inputs()...)
	if err != nil {
		return nil, err
	}
	a := &artifact.Artifact{}
	if a.Graph, err = g.WithOutputNames(traced.names...); err != nil {
		return nil, err
	}
	a.Metadata.Detector, err = json.Marshal(n.Settings)
	return a, err
}
