package detect

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/openpcdet"
	"github.com/golattice/go-lattice/internal/tensorfile"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/tensor"
)

// stages is OpenPCDet's values in a run, by their names. Its cells are z, y, x, and its images y by x.
type stages struct {
	*testing.T
	tensors map[string]tensorfile.Tensor
}

func (s stages) floats(name string) []float32 { return kit.Must(s.tensors[name].Floats()) }

// requireSparse compares rows by their cells.
func (s stages) requireSparse(coords, features string, x *lattice.Tensor) {
	got, want, axes := kit.Host(x, nil), s.floats(features), s.tensors[coords].Shape[1]
	rowOf := map[kit.Cell]int{}
	for row, cell := range got.Cells {
		rowOf[cell] = row
	}
	var ordered []float32
	for stored := range slices.Chunk(hostmem.As[int32](kit.Must(s.tensors[coords].Bytes())), axes) {
		var cell kit.Cell
		for axis := range axes {
			cell[1+axis] = stored[axes-1-axis]
		}
		require.Contains(s, rowOf, cell, features)
		ordered = append(ordered, got.Row(rowOf[cell])...)
	}
	require.Len(s, got.Features, len(want), features)
	kit.RequireClose(s, want, ordered, 1e-4)
}

// requireImage takes the steps with which the channels and the pixels were stored.
func (s stages) requireImage(name string, image *tensor.Tensor, channelStep, pixelStep int) {
	values, shape := kit.Must(tensor.Values[float32](image)), image.Shape()
	var sliced []float32
	for c := 0; c < shape[1]; c += channelStep {
		for y := 0; y < shape[3]; y += pixelStep {
			for x := 0; x < shape[2]; x += pixelStep {
				sliced = append(sliced, values[(c*shape[2]+x)*shape[3]+y])
			}
		}
	}
	kit.RequireClose(s, s.floats(name), sliced, 1e-4)
}

func (s stages) requireNetwork(n *openpcdet.Network, voxels *lattice.Tensor) {
	s.requireSparse("voxel_coords", "voxel_features", voxels)
	x := kit.Must(n.Backbone.Forward(voxels))
	if v, sparse := n.Backbone.(*openpcdet.VoxelNeXt); sparse {
		third := kit.Must(nn.Sequential{v.ConvInput, v.Conv1, v.Conv2, v.Conv3}.Forward(voxels))
		s.requireSparse("conv3.coords", "conv3.features", third)
		s.requireSparse("bev_in.coords", "bev_in.features", kit.Must(v.Sum(third)))
		s.requireSparse("backbone.coords", "backbone.features", x)
		return
	}
	s.requireSparse("backbone.coords", "backbone.features", x)
	image := kit.Must(n.Image(x))
	s.requireImage("bev_in", image, 7, 2)
	s.requireImage("bev_out", kit.Must(n.Neck.Forward(image)), 3, 2)
}

func (s stages) requireHeads(f *Detector, inputs []graph.Value) {
	for i, y := range kit.Must(f.plan.RunAll(s.Context(), inputs...)) {
		name := "head." + strings.TrimPrefix(f.outputs[i].Name, "head")
		switch y := y.(type) {
		case *lattice.Tensor:
			s.requireSparse("backbone.coords", name, y)
		case *tensor.Tensor:
			if len(f.heads[0].Anchors) == 0 {
				s.requireImage(name, y, 1, 1)
			} else {
				s.requireImage(strings.NewReplacer("0.", "", "dir", "dir_cls").Replace(name), y, 1, 2)
			}
		}
	}
}

func TestEachStageIsOpenPCDets(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"second", "centerpoint", "voxelnext"} {
		for _, backend := range []string{"cpu", "ref", "cudasim"} {
			t.Run(name+" on "+backend, func(t *testing.T) {
				t.Parallel()
				switch {
				case backend == "ref":
					kit.Slow(t)
				case backend == "cudasim" && os.Getenv("LATTICE_BIG_TESTS") == "":
					t.Skip("takes minutes; set LATTICE_BIG_TESTS=1")
				}
				dir := kit.Shared(t, "detectors/"+name)
				file := kit.Must(tensorfile.Open(dir + "/stages.safetensors"))
				defer file.Close()
				s := stages{t, map[string]tensorfile.Tensor{}}
				for _, stored := range file.Tensors {
					s.tensors[stored.Name] = stored
				}
				n := kit.Must(kit.Must(openpcdet.ReadConfig(dir+"/config.yaml")).Build(kit.Must(tensor.Open(backend)), 0))
				require.NoError(t, n.Load(dir+"/checkpoint.pth"))
				c := kit.Must(cloud.Read(bytes.NewReader(kit.Must(s.tensors["points"].Bytes())), cloud.WithColumns(4)))
				f := kit.Must(kit.Must(Compile(kit.Must(n.Artifact()))).loneFrame(t.Context(), c))
				require.NoError(t, f.on(f.detector).withInputs(t.Context(), func(inputs []graph.Value) error {
					s.requireNetwork(n, inputs[0].(*lattice.Tensor))
					s.requireHeads(f.detector, inputs)
					return nil
				}))
				var scores, boxes []float32
				for _, b := range kit.Must(f.detect(t.Context())).Boxes {
					scores = append(scores, float32(b.Score))
					for _, v := range slices.Concat(b.Center[:], b.Size[:], []float64{b.Yaw}) {
						boxes = append(boxes, float32(v))
					}
				}
				kit.RequireWithin(t, s.floats("scores"), scores, 1e-4)
				kit.RequireWithin(t, s.floats("boxes"), boxes, 1e-3)
			})
		}
	}
}
