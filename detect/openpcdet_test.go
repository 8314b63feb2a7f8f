package detect_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/detect"
	"github.com/golattice/go-lattice/internal/atomicfile"
	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/openpcdet"
	"github.com/golattice/go-lattice/internal/tensorfile"
	kit "github.com/golattice/go-lattice/internal/testkit"
	"github.com/golattice/go-lattice/tensor"
)

var street = sync.OnceValue(func() *cloud.Cloud { return kit.Must(cloud.ReadFile(kit.Testdata("clouds/street.bin"))) })

// reference is what OpenPCDet gave, and if they are made up, for which weights.
type reference struct {
	Seed    uint32
	Weights []struct {
		Key           string
		Shape         []int
		Scale, Offset float64
	}
	Boxes []detect.Box
}

func readReference(t *testing.T, path string) (r reference) {
	require.NoError(t, json.Unmarshal(kit.Must(os.ReadFile(path)), &r))
	require.NotEmpty(t, r.Boxes)
	return r
}

func product(shape []int) int {
	n := 1
	for _, side := range shape {
		n *= side
	}
	return n
}

// entries makes each weight from a hash of its key and its place.
func (r reference) entries() (entries []tensorfile.Entry) {
	for _, w := range r.Weights {
		values := make([]float32, product(w.Shape))
		for i := range values {
			x := crc32.ChecksumIEEE([]byte(w.Key)) + r.Seed + uint32(i)*2654435761
			x = (x ^ x>>16) * 0x45d9f3b
			values[i] = float32(w.Offset + w.Scale*(float64(x^x>>16)/(1<<31)-1))
		}
		entries = append(entries, tensorfile.Entry{Name: "model_state." + w.Key, DType: tensorfile.F32, Shape: w.Shape, Data: hostmem.As[byte](values)})
	}
	return entries
}

func writeCheckpoint(t *testing.T, entries []tensorfile.Entry) string {
	path := filepath.Join(t.TempDir(), "checkpoint.safetensors")
	require.NoError(t, atomicfile.Write(path, func(w io.Writer) error { return tensorfile.WriteSafetensors(w, entries) }))
	return path
}

// requireBoxes takes metres and radians to within delta, and scores to within a fifth of that.
func requireBoxes(t *testing.T, want, got []detect.Box, delta float64) {
	t.Helper()
	require.Len(t, got, len(want))
	for i, w := range want {
		g := got[i]
		require.Equal(t, w.Class, g.Class, "box %d", i)
		require.InDelta(t, w.Score, g.Score, delta/5, "box %d", i)
		require.Equal(t, w.Velocity == nil, g.Velocity == nil)
		numbers := func(b detect.Box) []float64 {
			return slices.Concat(b.Center[:], b.Size[:], []float64{b.Yaw, b.Pitch, b.Roll}, cmp.Or(b.Velocity, new([3]float64))[:])
		}
		kit.RequireWithin(t, numbers(w), numbers(g), delta, "box %d", i)
	}
}

func boxesOf(t *testing.T, a *artifact.Artifact, c *cloud.Cloud, opts ...detect.Option) []detect.Box {
	t.Helper()
	result, err := kit.Must(detect.Compile(a, opts...)).Detect(t.Context(), c)
	require.NoError(t, err)
	return result.Boxes
}

func TestEveryKindOfDetectorGivesOpenPCDetsBoxes(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"second_multihead", "pointpillars", "dynamic_pillars", "centerpoint", "voxelnext"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			want, dir := readReference(t, "testdata/"+name+".json"), t.TempDir()
			a := kit.Must(detect.FromOpenPCDet(kit.CPU(), "testdata/"+name+".yaml", writeCheckpoint(t, want.entries())))
			direct := boxesOf(t, a, street())
			requireBoxes(t, want.Boxes, direct, 2e-4)
			kit.Must(a.Save(dir))
			assert.Equal(t, direct, boxesOf(t, kit.Must(artifact.Load(kit.Threads(1), dir)), street()))
			if name == "centerpoint" || name == "second_multihead" {
				return // their backbones are wide, and take long on the other devices
			}
			kit.OnEachDevice(t, func(t *testing.T, d *tensor.Device) {
				if kit.Interpreted(d) && name != "pointpillars" {
					kit.Slow(t)
				}
				requireBoxes(t, want.Boxes, boxesOf(t, kit.Must(artifact.Load(d, dir)), street()), 2e-4)
			})
		})
	}
}

func TestCheckpointsOfOlderSpconv(t *testing.T) {
	t.Parallel()
	want := readReference(t, "testdata/centerpoint.json")
	for _, native := range []bool{false, true} {
		entries := want.entries()
		for i, e := range entries {
			if len(e.Shape) != 5 {
				continue
			}
			out, in := e.Shape[0], e.Shape[4]
			values := hostmem.Transposed(hostmem.As[float32](e.Data), out)
			entries[i].Shape = append(slices.Clone(e.Shape[1:]), out)
			if native {
				for matrix := range slices.Chunk(values, in*out) {
					copy(matrix, hostmem.Transposed(matrix, in))
				}
				slices.Reverse(entries[i].Shape[3:])
			}
			entries[i].Data = hostmem.As[byte](values)
		}
		a := kit.Must(detect.FromOpenPCDet(kit.CPU(), "testdata/centerpoint.yaml", writeCheckpoint(t, entries)))
		requireBoxes(t, want.Boxes, boxesOf(t, a, street()), 2e-4)
	}
}

func TestTrainedDetectorsOnRealScans(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"second", "centerpoint", "voxelnext"} {
		for _, d := range []*tensor.Device{kit.CPU(), kit.Ref()} {
			t.Run(name+" on "+d.Name(), func(t *testing.T) {
				t.Parallel()
				if d.Name() == "ref" {
					kit.Slow(t)
				}
				dir := kit.Shared(t, "detectors/"+name)
				a := kit.Must(detect.FromOpenPCDet(d, dir+"/config.yaml", dir+"/checkpoint.pth"))
				for _, scan := range []string{"kitti_000000", "kitti_000005"} {
					c := kit.Must(cloud.ReadFile(kit.Shared(t, "clouds/"+scan+".bin")))
					requireBoxes(t, readReference(t, dir+"/"+scan+".boxes.json").Boxes, boxesOf(t, a, c), 2e-4)
				}
			})
		}
	}
}

func TestFullSizeDetectorsTakeExactlyTheirKeys(t *testing.T) {
	t.Parallel()
	kit.Slow(t)
	configs := kit.Must(filepath.Glob("testdata/zoo/*.yaml"))
	require.Len(t, configs, 6)
	for _, config := range configs {
		list := kit.Shared(t, "detectors/zoo/"+strings.TrimSuffix(filepath.Base(config), ".yaml")+".tsv")
		var entries []tensorfile.Entry
		for line := range strings.Lines(string(kit.Must(os.ReadFile(list)))) {
			key, shape, _ := strings.Cut(line, "\t")
			e := tensorfile.Entry{Name: key, DType: tensorfile.F32}
			if json.Unmarshal([]byte(shape), &e.Shape) == nil {
				e.Data = make([]byte, 4*product(e.Shape))
				entries = append(entries, e)
			}
		}
		require.NoError(t, kit.Err(detect.FromOpenPCDet(kit.CPU(), config, writeCheckpoint(t, entries))), config)
	}
}

func TestMistakesInAConfigAreNamed(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ file, before, after, says string }{
		{"centerpoint", "NAME: CenterPoint", "NAME: PVRCNN", "centerpoint.yaml:5: unsupported file: MODEL.NAME is PVRCNN, which is not implemented"},
		{"centerpoint", "  VFE:", "  ROI_HEAD: {NAME: x}\n  VFE:", "MODEL.ROI_HEAD is not implemented"},
		{"centerpoint", "BN_EPS", "BN_EPSILON", "MODEL.DENSE_HEAD.BN_EPSILON is not implemented"},
		{"centerpoint", "class_specific_nms", "circle_nms", "NMS_CONFIG.NMS_TYPE is circle_nms"},
		{"centerpoint", "[0.3, 0.5, 0.7]", "[0.3]", "IOU_RECTIFIER must have an entry for each of the 3 classes"},
		{"centerpoint", "[van, car]]", "[van]]", "CLASS_NAMES_EACH_HEAD must have each of CLASS_NAMES once"},
		{"centerpoint", "FEATURES: 256", "FEATURES: 128", "NUM_BEV_FEATURES is 128, but the range and the voxel size give 256"},
		{"centerpoint", "NUM_FILTERS: [10]", "NUM_FILTERS: wide", "NUM_FILTERS must be a []int"},
		{"centerpoint", "LAYER_NUMS: [1], LAYER_STRIDES: [1], NUM_FILTERS: [10]", "LAYER_NUMS: [1], LAYER_STRIDES: [1], NUM_FILTERS: [8000]", "has more than"},
		{"centerpoint", "    NUM_HM_CONV: 2\n", "", "NUM_HM_CONV is missing"},
		{"centerpoint", "data.yaml", "absent.yaml", "_BASE_CONFIG_ absent.yaml: file does not exist"},
		{"centerpoint", "data.yaml}", "data.yaml, SHIFT_COOR: [0, 0, 1.6]}", "SHIFT_COOR is not implemented"},
		{"centerpoint", "data.yaml}", "data.yaml, DATA_PROCESSOR: [{NAME: sample_points}]}", "DATA_PROCESSOR[0].NAME is sample_points"},
		{"centerpoint", "data.yaml}", "data.yaml, POINT_CLOUD_RANGE: [0, 0, 0, 9, 9, 1]}", "too few for the backbone's strides"},
		{"centerpoint", "MODEL:", "_BASE_CONFIG_: centerpoint.yaml\nMODEL:", "based on each other in a circle"},
		{"centerpoint", "MODEL:", "MODEL: [", "centerpoint.yaml: yaml: line"},
		{"voxelnext", "IOU_BRANCH", "DOUBLE_FLIP: yes\n    IOU_BRANCH", "DOUBLE_FLIP would change the result"},
		{"pointpillars", "RAW_SCORE: false", "RAW_SCORE: True", "OUTPUT_RAW_SCORE would change the result"},
		{"pointpillars", "AGNOSTIC: false", "AGNOSTIC: true", "CLASS_AGNOSTIC gives boxes no class"},
		{"pointpillars", "ResidualCoder", "PreviousResidualDecoder", "BOX_CODER is PreviousResidualDecoder"},
		{"pointpillars", "map_stride: 2", "map_stride: 4", "feature_map_stride is 4, but [48 32] voxels become [24 16] pixels"},
		{"pointpillars", "[-1.7]", "[.nan]", "anchor_bottom_heights must be finite"},
		{"pointpillars", "[-1.7]", "[-1.7, 0]", "anchor_bottom_heights has several heights"},
	} {
		config := filepath.Join(kit.CopyDir(t, "testdata"), c.file+".yaml")
		kit.EditText(t, config, c.before, c.after)
		require.ErrorContains(t, kit.Err(detect.FromOpenPCDet(kit.CPU(), config, "none.pth")), c.says)
	}
}

func TestMistakesInACheckpointAreNamed(t *testing.T) {
	t.Parallel()
	const key = "dense_head.conv_cls.weight"
	for says, edit := range map[string]func(*tensorfile.Entry){
		"1 missing (" + key + "); 1 left over (other)": func(e *tensorfile.Entry) { e.Name = "model_state.other" },
		key + " has shape [10 16 1 1]":                 func(e *tensorfile.Entry) { slices.Reverse(e.Shape[:2]) },
	} {
		entries := readReference(t, "testdata/pointpillars.json").entries()
		edit(&entries[slices.IndexFunc(entries, func(e tensorfile.Entry) bool { return e.Name == "model_state."+key })])
		require.ErrorContains(t, kit.Err(detect.FromOpenPCDet(kit.CPU(), "testdata/pointpillars.yaml", writeCheckpoint(t, entries))), says)
	}
}

func TestAConfigAsPeopleSaveItIsTheSame(t *testing.T) {
	t.Parallel()
	want, dir := readReference(t, "testdata/voxelnext.json"), t.TempDir()
	text := "\ufeffCLASS_NAMES: [twice]\n" + string(kit.Must(os.ReadFile("testdata/voxelnext.yaml")))
	for path, data := range map[string]string{ // as training leaves it
		"output/run/voxelnext.yaml": strings.NewReplacer("\n", "\r\n", "data.yaml", "cfgs/data.yaml").Replace(text),
		"tools/cfgs/data.yaml":      string(kit.Must(os.ReadFile("testdata/data.yaml"))),
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, path), []byte(data), 0o600))
	}
	a := kit.Must(detect.FromOpenPCDet(kit.CPU(), dir+"/output/run/voxelnext.yaml", writeCheckpoint(t, want.entries())))
	requireBoxes(t, want.Boxes, boxesOf(t, a, street()), 2e-4)
}

// FuzzConfig takes any text as far as a graph.
func FuzzConfig(f *testing.F) {
	for _, name := range []string{"pointpillars", "dynamic_pillars", "voxelnext", "centerpoint", "second_multihead"} {
		f.Add(kit.Must(os.ReadFile("testdata/" + name + ".yaml")))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if bytes.ContainsAny(text, `/\`) {
			t.Skip("a base must be in testdata")
		}
		config, err := openpcdet.ParseConfig("testdata/fuzzed.yaml", text)
		if err != nil {
			return
		}
		network, err := config.Build(kit.CPU(), 1)
		if err != nil {
			return
		}
		if a, err := network.Artifact(); err == nil {
			require.NoError(t, kit.Err(detect.Compile(a)))
		}
	})
}
