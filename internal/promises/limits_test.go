package promises

import (
	"context"
	"encoding/binary"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/artifact/checkpoint"
	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/conv"
	"github.com/golattice/go-lattice/dense"
	"github.com/golattice/go-lattice/graph"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/nn"
	"github.com/golattice/go-lattice/tensor"
	"github.com/golattice/go-lattice/train/segment"
)

type sparse = *lattice.Tensor

// apart returns n cells that no kernel here joins.
func apart(n, channels int, opts ...lattice.Option) sparse {
	cells := make([]kit.Cell, n)
	for i := range cells {
		cells[i][1] = int32(100_000 * i)
	}
	return kit.Seeded(1).Sparse(cells, channels).On(kit.CPU(), opts...)
}

// repeated compiles and runs a step, taken that many times.
func repeated(x sparse, times int, step func(sparse) (sparse, error)) error {
	g, err := graph.Trace(func(x sparse) (_ sparse, err error) {
		for i := 0; err == nil && i < times; i++ {
			x, err = step(x)
		}
		return x, err
	}, graph.Input{Device: x.Device(), Channels: x.Channels(), Stride: x.Stride()})
	if err != nil {
		return err
	}
	return kit.Err(kit.Must(g.Compile()).Run(context.Background(), x))
}

func pool(g kmap.Geometry) func(sparse) (sparse, error) {
	return func(x sparse) (sparse, error) { return conv.MaxPool(x, g) }
}

func predict(c *cloud.Cloud, opts ...model.Option) error {
	return kit.Err(kit.Must(model.New(kit.CPU(), nn.ReLU{}, append(opts, model.WithFeatures("one"))...)).Predict(context.Background(), c))
}

func networkLimits() map[string]func() error {
	long := kmap.Geometry{Size: [3]int{1, 1, 30_000}}
	return map[string]func() error{
		"has more than 32768 positions":       func() error { return repeated(apart(1, 1), 1, pool(kmap.Cube(33))) },
		"each axis must be from 1 to 1048576": func() error { return repeated(apart(1, 1), 1, pool(kmap.Cube(1).WithStride(1<<21))) },
		"channels, and the limit is 8192": func() error {
			return repeated(apart(1, 1), 40, func(x sparse) (sparse, error) { return lattice.Cat(x, x) })
		},
		"cells from an input of":                          func() error { return repeated(apart(200, 1), 1, pool(long)) },
		"map entries (cells times kernel positions) from": func() error { return repeated(apart(1, 1), 9, pool(kmap.Cube(31))) },
		"values (rows times channels) from":               func() error { return repeated(apart(9, 8192), 1, pool(kmap.Cube(11))) },
		"the count must be from 0 to 2147483647": func() error {
			return kit.Err(kmap.Invert(kit.Dense(kit.CPU(), []int32{0}, 1, 1), 1<<31))
		},
		"is beyond int32 at voxel size": func() error {
			point := kit.Dense(kit.CPU(), []float32{1e9, 0, 0}, 1, 3)
			_, _, err := lattice.Voxelize(point, point, lattice.Cubes(0.05))
			return err
		},
		"too far out for any grid": func() error { return predict(&cloud.Cloud{Points: [][3]float64{{1e15, 0, 0}}}) },
		"is too far from the model's origin": func() error {
			return kit.Err(kit.Must(model.New(kit.CPU(), nn.ReLU{}, model.WithFeatures("x"))).Predict(context.Background(), &cloud.Cloud{Points: [][3]float64{{1e5, 0, 0}}}))
		},
		"are strewn over more than 16777216 voxels": func() error {
			c := &cloud.Cloud{}
			for i := range 3000 {
				c.Points = append(c.Points, [3]float64{1e4 * float64(i), 0, 0})
			}
			return predict(c)
		},
		"a training step needs": func() error {
			o := segment.Defaults()
			o.Channels, o.Batch, o.MaxMemory = []int{8}, 4096, 2<<20
			_, _, err := segment.Train(context.Background(), kit.CPU(), []*cloud.Cloud{five}, o)
			return err
		},
		"there can be from 1 to 1048576": func() error {
			x := apart(1, 1)
			return kit.Err(lattice.New(kit.Must(x.Coords()), x.Features(), lattice.WithBatches(1<<21)))
		},
		"a layer has from 1 to 268435456": func() error {
			b := nn.NewBuilder(kit.CPU(), 1)
			b.SubmanifoldConv(8000, 8000, kmap.Cube(3))
			return b.Err()
		},
		"more than 16384 operators": func() error {
			return repeated(apart(1, 1), 1<<30, func(x sparse) (sparse, error) { return lattice.Add(x, x) })
		},
		"called more than 256 deep": func() error {
			endless := nn.Sequential{nn.ReLU{}, nil}
			endless[1] = endless
			return kit.Err(graph.Trace(endless, graph.Input{Device: kit.CPU(), Channels: 1}))
		},
		"the frame needs": func() error {
			return predict(&cloud.Cloud{Points: make([][3]float64, 1000)}, model.WithMaxMemory(1000))
		},
		"beyond 2147483647 values": func() error { return kit.Err(lattice.ToDense(apart(1, 8192, lattice.WithRange(1000, 1000, 1000)))) },
		"dimensions: there can be from 1 to 6": func() error {
			return kit.Err(dense.Reshape(kit.Dense(kit.CPU(), []float32{1}), 1, 1, 1, 1, 1, 1, 1))
		},
		"a batch has at most 16777216 pixels": func() error {
			return kit.Err(dense.Upsample(kit.Dense(kit.CPU(), make([]float32, 2500), 1, 1, 50, 50), 100, 100))
		},
		"a tensor needs": func() error {
			return kit.Err(kmap.Invert(kit.Dense(kit.CPU(), make([]int32, 30_000), 1, 30_000), 1<<30))
		},
	}
}

func modelFileLimits(t *testing.T) map[string]func() error {
	load := func(change func(dir string)) func() error {
		dir := kit.CopyDir(t, kit.Testdata("model_v1"))
		change(dir)
		return func() error { return kit.Err(artifact.Load(kit.CPU(), dir)) }
	}
	grown := func(name string, head []byte) func() error {
		return load(func(dir string) {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), head, 0o600))
			require.NoError(t, os.Truncate(filepath.Join(dir, name), 300<<20)) // a hole
		})
	}
	edited := func(before, after string) func() error {
		return load(func(dir string) { kit.EditText(t, filepath.Join(dir, "graph.mlir"), before, after) })
	}
	pickled := func(pickle string) func() error {
		const legacy = "\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19.\x80\x02M\xe9\x03.\x80\x02}."
		path := filepath.Join(t.TempDir(), "a.pt")
		require.NoError(t, os.WriteFile(path, []byte(legacy+"\x80\x02"+pickle+".\x80\x02](X\x01\x00\x00\x000e.\x01\x00\x00\x00\x00\x00\x00\x00abcd"), 0o600))
		return func() error { return kit.Err(checkpoint.List(path)) }
	}
	const scalar = "ctorch._utils\n_rebuild_tensor_v2\n((X\x07\x00\x00\x00storagectorch\nFloatStorage\nX\x01\x00\x00\x000X\x03\x00\x00\x00cpuK\x01NtQK\x00))\x89}tR"
	var attributes strings.Builder
	for i := range 300 {
		attributes.WriteString("a" + strconv.Itoa(i) + " = 1, ")
	}
	return map[string]func() error{
		"the limit is 67108864":                 grown("graph.mlir", nil),
		"the limit is 16777216":                 grown("model.json", nil),
		"the limit of safetensors is 100000000": grown("weights.safetensors", append(binary.LittleEndian.AppendUint64(nil, 200<<20), '{')),
		"more than 256 attributes":              edited("lattice.ir_version", attributes.String()+"lattice.ir_version"),
		"at most 8 dimensions":                  edited("%x_active: tensor<1x", "%x_active: tensor<"+strings.Repeat("1x", 9)),
		"the pickle holds millions of values":   pickled(strings.Repeat("]0", 1<<21+1)),
		"nested more than 200 deep":             pickled(scalar + strings.Repeat("\x85", 201)),
	}
}

func pointFileLimits() map[string]func() error {
	read := func(file string, opts ...cloud.ReadOption) func() error {
		return func() error { return kit.Err(cloud.Read(strings.NewReader(file), opts...)) }
	}
	const ply, xyz = "ply\nformat binary_little_endian 1.0\n", "property float x\nproperty float y\nproperty float z\n"
	laz := kit.Must(os.ReadFile("../pointfile/laz/testdata/format6_constant.laz"))
	binary.LittleEndian.PutUint16(laz[105:], 4000)      // the size of a point
	binary.LittleEndian.PutUint64(laz[247:], 4_000_000) // their count
	return map[string]func() error{
		"longer than 1048576 bytes": read(ply + "comment " + strings.Repeat("x", 2<<20)),
		"the header claims":         read("\x93NUMPY\x02\x00\xff\xff\xff\x7f{}"),
		"more than 4096 attributes": read(ply + "element vertex 1\n" + xyz + strings.Repeat("property float a\n", 5000) + "end_header\n"),
		"more than 256 elements":    read(ply + strings.Repeat("element a 0\n", 300) + "end_header\n"),
		"has from 3 to 1024":        read("\x00\x00\x00\x00", cloud.WithColumns(2000)),
		"the file is truncated":     read(ply + "element vertex 4000000000\n" + xyz + "end_header\n"),
		"times the file's size":     read(string(laz)),
		"the cloud needs":           read("1 2 3\n4 5 6\n", cloud.WithMaxMemory(30)),
	}
}

func TestEachDocumentedLimitRefusesWithItsErrorAndInLittleMemory(t *testing.T) {
	tests := networkLimits()
	maps.Copy(tests, modelFileLimits(t))
	maps.Copy(tests, pointFileLimits())
	maps.Copy(tests, recordingLimits())
	var documented []string
	for _, row := range regexp.MustCompile("(?m)\\| `([^`]+)` \\|$").FindAllStringSubmatch(string(kit.Must(os.ReadFile("../../docs/limits.md"))), -1) {
		documented = append(documented, row[1])
	}
	require.ElementsMatch(t, documented, slices.Collect(maps.Keys(tests)))
	for text, pass := range tests {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := pass()
		runtime.ReadMemStats(&after)
		require.ErrorContains(t, err, text)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(300<<20), text)
	}
}

func TestGrowthIsRefusedAlikeOnEveryBackEnd(t *testing.T) {
	kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
		x := kit.Must(apart(3000, 1).To(d))
		require.ErrorIs(t, kit.Err(conv.MaxPool(x, kmap.Cube(31))), tensor.ErrRange)
		require.ErrorIs(t, kit.Err(kmap.Outputs(kit.Must(x.Coords()), kmap.Cube(31))), tensor.ErrRange)
	})
}
