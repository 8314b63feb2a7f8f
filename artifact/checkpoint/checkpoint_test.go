package checkpoint_test

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"codeberg.org/sbinet/npyio"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/artifact/checkpoint"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/tensorfile"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/tensor"
)

type entries = map[string]*tensorfile.Entry

func file(l checkpoint.Library, name string) string {
	return kit.Testdata(filepath.Join("checkpoints", string(l), name))
}

// stored returns the library's input or output.
func stored(t *testing.T, l checkpoint.Library, which string) (s kit.Sparse) {
	var coords []int32
	require.NoError(t, npyio.Read(bytes.NewReader(kit.Must(os.ReadFile(file(l, which+"_coords.npy")))), &coords))
	require.NoError(t, npyio.Read(bytes.NewReader(kit.Must(os.ReadFile(file(l, which+"_features.npy")))), &s.Features))
	s.Cells, s.Channels = hostmem.As[kit.Cell](coords), 4*len(s.Features)/len(coords)
	return s
}

func requireOutput(t *testing.T, want kit.Sparse, got *lattice.Tensor) {
	t.Helper()
	require.Equal(t, len(want.Cells), got.Len())
	kit.RequireWithin(t, want.Features, kit.Host(lattice.Reindex(got, want.On(got.Device()), 1e9)).Features, 1e-4)
}

func edited(t *testing.T, l checkpoint.Library, edit func(entries)) string {
	path := filepath.Join(kit.CopyDir(t, file(l, "")), "checkpoint.pt")
	kit.EditTensors(t, path, edit)
	return path
}

func TestTheThreeNetworksGiveTheirLibrariesOutputs(t *testing.T) {
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		for _, l := range []checkpoint.Library{checkpoint.Minkowski, checkpoint.Spconv, checkpoint.TorchSparse} {
			n, x, want := kit.Must(NewNetwork(d)), stored(t, l, "input").On(d), stored(t, l, "output")
			dir := t.TempDir()
			kit.Must((&artifact.Artifact{Graph: kit.Must(graph.Trace(n, graph.Input{Device: d, Channels: 3}))}).Save(dir))
			g := kit.Must(checkpoint.LoadGraph(kit.Must(artifact.Load(d, dir)).Graph, file(l, "checkpoint.pt"), l))
			requireOutput(t, want, kit.Must(kit.Must(g.Compile()).Run(t.Context(), x)))
			assert.Contains(t, g.String(), " stem.weight]")

			require.NoError(t, checkpoint.Load(n, file(l, "checkpoint.pt"), l))
			requireOutput(t, want, kit.Must(n.Forward(x)))
		}
	})
}

func TestReversedAxesTakeReversedCells(t *testing.T) {
	for _, l := range []checkpoint.Library{checkpoint.Minkowski, checkpoint.Spconv, checkpoint.TorchSparse} {
		d, x, want := kit.CPU(), stored(t, l, "input"), stored(t, l, "output")
		for i := range x.Cells {
			slices.Reverse(x.Cells[i][1:])
			slices.Reverse(want.Cells[i][1:])
		}
		n := kit.Must(NewNetwork(d))
		require.NoError(t, checkpoint.Load(n, file(l, "checkpoint.pt"), l, checkpoint.WithReversedAxes()))
		requireOutput(t, want, kit.Must(n.Forward(x.On(d))))
	}
}

// Each stored value spells out its own index, as 10000·k0 + 1000·k1 + 100·k2 + 10·in + out.
func TestEveryLayoutOfAKernelWithThreeDifferentSides(t *testing.T) {
	const k0, k1, k2, in, out = 0, 1, 2, 3, 4
	for _, c := range []struct {
		library checkpoint.Library
		size    [3]int
		axes    [5]int // slowest first
	}{
		{checkpoint.Spconv, [3]int{3, 5, 7}, [5]int{out, k0, k1, k2, in}},
		{checkpoint.SpconvNative, [3]int{3, 5, 7}, [5]int{k0, k1, k2, out, in}},
		{checkpoint.Spconv1, [3]int{3, 5, 7}, [5]int{k0, k1, k2, in, out}},
		{checkpoint.Minkowski, [3]int{2, 3, 5}, [5]int{k2, k1, k0, in, out}},
		{checkpoint.TorchSparse, [3]int{3, 5, 7}, [5]int{k2, k1, k0, in, out}},
		{checkpoint.TorchSparse, [3]int{3, 2, 5}, [5]int{k0, k1, k2, in, out}},
	} {
		sides, places := append(c.size[:], 2, 4), []float32{10000, 1000, 100, 10, 1}
		spell := func(axes [5]int) (values []float32, shape []int) {
			values = []float32{0}
			for _, axis := range axes {
				var next []float32
				for _, v := range values {
					for i := range sides[axis] {
						next = append(next, v+float32(i)*places[axis])
					}
				}
				values, shape = next, append(shape, sides[axis])
			}
			return values, shape
		}
		for _, reversed := range []bool{false, true} {
			values, shape := spell(c.axes)
			name, g, order, opts := "weight", kmap.Geometry{Size: c.size}, [5]int{k0, k1, k2, in, out}, []checkpoint.Option{}
			if !strings.HasPrefix(string(c.library), "spconv") {
				name, shape = "kernel", []int{g.Volume(), 2, 4}
			}
			if reversed {
				slices.Reverse(g.Size[:])
				slices.Reverse(order[:3])
				opts = append(opts, checkpoint.WithReversedAxes())
			}
			path := edited(t, checkpoint.Spconv, func(e entries) {
				clear(e)
				e[name] = &tensorfile.Entry{DType: tensorfile.F32, Shape: shape, Data: hostmem.As[byte](values)}
			})
			layer := nn.NewBuilder(kit.CPU(), 1).StridedConv(2, 4, g)
			require.NoError(t, checkpoint.Load(layer, path, c.library, opts...))
			want, _ := spell(order)
			assert.Equal(t, want, kit.Must(tensor.Values[float32](layer.Weight)), c)
		}
	}
}

func TestALinearLayerIsTransposed(t *testing.T) {
	for l, key := range map[checkpoint.Library]string{checkpoint.Minkowski: "0.linear.weight", checkpoint.Spconv: "0.weight"} {
		layer := &nn.Linear{Weight: nn.NewBuilder(kit.CPU(), 1).Filled(0, 3, 2)}
		require.NoError(t, checkpoint.Load(nn.Sequential{layer}, edited(t, l, func(e entries) {
			clear(e)
			e[key] = &tensorfile.Entry{DType: tensorfile.F32, Shape: []int{2, 3}, Data: hostmem.As[byte]([]float32{1, 2, 3, 4, 5, 6})}
		}), l))
		assert.Equal(t, []float32{1, 4, 2, 5, 3, 6}, kit.Must(tensor.Values[float32](layer.Weight)))
	}
}

func TestKeysThatDoNotMatchAreListedAndNothingIsLoaded(t *testing.T) {
	n := kit.Must(NewNetwork(kit.CPU()))
	before := *n.Stem
	path := edited(t, checkpoint.TorchSparse, func(e entries) {
		e["module.middle.kernel"], e["module.down.bias"] = e["module.mid.kernel"], e["module.head.bias"]
		delete(e, "module.mid.kernel")
	})
	keys, _ := errors.AsType[*checkpoint.KeyError](checkpoint.Load(n, path, checkpoint.TorchSparse))
	assert.Equal(t, &checkpoint.KeyError{Missing: []string{"mid.kernel"}, LeftOver: []string{"down.bias", "middle.kernel"}}, keys)

	require.ErrorContains(t, checkpoint.Load(n, file(checkpoint.Spconv, "checkpoint.pt"), checkpoint.Spconv1), `fits the library "spconv"`)
	require.ErrorContains(t, checkpoint.Load(n, file(checkpoint.Spconv, "checkpoint.pt"), checkpoint.Minkowski), "5 missing (stem.kernel, ")
	require.ErrorIs(t, checkpoint.Load(n, path, ""), tensor.ErrArgument)
	assert.Equal(t, before, *n.Stem)

	rename := strings.NewReplacer("middle", "mid", "down.bias", "").Replace
	require.NoError(t, checkpoint.Load(n, path, checkpoint.TorchSparse, checkpoint.WithRename(rename)))
	assert.NotSame(t, before.Weight, n.Stem.Weight)
}

func TestAStateDictIsFoundBesideOtherThingsButNeverGuessed(t *testing.T) {
	n := kit.Must(NewNetwork(kit.CPU()))
	under := func(prefixes ...string) string {
		return edited(t, checkpoint.TorchSparse, func(e entries) {
			for key, entry := range maps.Clone(e) {
				delete(e, key)
				for _, prefix := range prefixes {
					e[prefix+key] = entry
				}
			}
		})
	}
	require.NoError(t, checkpoint.Load(n, under("model_state_dict.", "optimizer."), checkpoint.TorchSparse))
	both := under("model.", "state_dict.")
	require.ErrorContains(t, checkpoint.Load(n, both, checkpoint.TorchSparse), "choose one")
	require.NoError(t, checkpoint.Load(n, both, checkpoint.TorchSparse, checkpoint.WithPrefix("model.module")))
}

func TestModulesThatCannotBeFilled(t *testing.T) {
	b := nn.NewBuilder(kit.CPU(), 1)
	for says, module := range map[string]any{
		"may be a kernel": &struct{ Kernel *tensor.Tensor }{b.Filled(0, 27, 2, 2)},
		"is a copy":       *b.Linear(2, 2),
		"no tensors":      &Network{},
		"its own layer":   &nn.StridedConv{Geometry: kmap.Cube(2), Weight: b.Filled(0, 27, 2, 2)},
	} {
		assert.ErrorContains(t, checkpoint.Load(module, file(checkpoint.Spconv, "checkpoint.pt"), checkpoint.Spconv), says)
	}
}
