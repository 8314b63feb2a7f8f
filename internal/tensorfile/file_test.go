package tensorfile

import (
	"archive/zip"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TestAgreesWithPyTorch compares each file with a digest that was computed
// from PyTorch's tensors: name, type, shape and bytes, in order.
func TestAgreesWithPyTorch(t *testing.T) {
	t.Parallel()
	table := strings.TrimSpace(string(contentOf(t, filepath.Join(fixtures, "expected.tsv"))))
	rows := strings.Split(table, "\n")[1:]
	require.NotEmpty(t, rows)
	for _, row := range rows {
		want := strings.Split(row, "\t")
		t.Run(want[0], func(t *testing.T) {
			path := filepath.Join(fixtures, want[0])
			if strings.HasPrefix(want[0], "published/") {
				path = filepath.Join("../../../shared/checkpoints", want[0])
				if _, err := os.Stat(path); err != nil {
					t.Skip("the published checkpoints are not beside the repository")
				}
			}
			assert.True(t, Recognizes(contentOf(t, path)[:HeadSize]))
			f := mustOpen(t, path)
			assert.Equal(t, map[string]string{".pt": "pytorch", ".safetensors": "safetensors"}[filepath.Ext(path)], f.Format)
			digest := sha256.New()
			for _, tensor := range f.Tensors {
				data, err := tensor.Bytes()
				require.NoError(t, err)
				fmt.Fprintf(digest, "%s %s %v\n%s", tensor.Name, tensor.DType, tensor.Shape, data)
			}
			assert.Equal(t, want[1], strconv.Itoa(len(f.Tensors)))
			assert.Equal(t, want[2], hex.EncodeToString(digest.Sum(nil)), "%q", namesOf(f))
		})
	}
}

func TestFloats(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"types.safetensors", "types.pt", "types_legacy.pt"} {
		f := mustOpen(t, fixture(name))
		for _, key := range []string{"f64", "f32", "f16", "bf16"} {
			assert.Equal(t, []float32{0, 1, -2.5, 0.375, 100, -7}, floatsOf(t, f, key), key)
		}
		assert.Equal(t, []float32{2.5}, floatsOf(t, f, "scalar"))
		assert.Empty(t, floatsOf(t, f, "empty"))
		for _, key := range []string{"i32", "bool", "c64", "f8_e4m3"} {
			_, err := mustFind(t, f, key).Floats()
			checkError(t, err, fixture(name), ErrUnsupported, strconv.Quote(key))
		}
		missing, ok := f.Lookup("missing")
		assert.False(t, ok)
		_, err := missing.Floats()
		require.Error(t, err)
	}
}

func TestRecognizesNoPointCloud(t *testing.T) {
	t.Parallel()
	for name, head := range map[string][]byte{
		"empty":       nil,
		"ply":         []byte("ply\nformat binary_little_endian 1.0\n"),
		"pcd":         []byte("# .PCD v0.7 - Point Cloud Data file format\n"),
		"las":         append([]byte("LASF\x00\x00\x00\x00{\""), make([]byte, 300)...),
		"text":        []byte("1.5 2.5 {\"x\"}\n"),
		"npy":         contentOf(t, filepath.Join(fixtures, "spconv", "input_features.npy"))[:HeadSize],
		"npz":         zipOf(t, zip.Store, map[string]string{"points.npy": "\x93NUMPY"}),
		"origin":      append(make([]byte, 8), "{\"\x80\x3f"...),
		"tiny x":      []byte("\x40\x00\x00\x00\x00\x00\x00\x00{\"\x80\x3f\x00\x00\x00\x00"),
		"like pickle": []byte("\x80\x02\x80\x3f" + oneToFour),
		"like zip":    []byte(zipMagic + strings.Repeat(oneToFour, 4)),
	} {
		assert.False(t, Recognizes(head), name)
	}
	scan := contentOf(t, "../../testdata/clouds/street.bin")
	for i := 0; i+HeadSize <= len(scan); i += 4 {
		require.False(t, Recognizes(scan[i:i+HeadSize]))
	}
}

func TestOpenRefusesOtherThings(t *testing.T) {
	for _, open := range []func(string) (*File, error){Open, OpenSafetensors} {
		dir := t.TempDir()
		_, err := open(dir)
		checkError(t, err, dir, ErrUnsupported, "folder")
		missing := filepath.Join(dir, "missing")
		_, err = open(missing)
		checkError(t, err, missing, fs.ErrNotExist, "")
		checkBadFiles(t, open, []badFile{
			{"empty", nil, ErrCorrupt, "empty"},
			{"lfs", []byte("version https://git-lfs.github.com/spec/v1\nsize 12\n"), ErrCorrupt, "git lfs pull"},
		})
	}
	checkBadFiles(t, Open, []badFile{{"ply", []byte("ply\nformat ascii 1.0\n"), ErrUnsupported, "neither"}})
	_, err := OpenSafetensors(fixture("types.pt"))
	checkError(t, err, fixture("types.pt"), ErrUnsupported, "torch.save")
}

func TestEveryTruncationIsAnError(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"types.safetensors", "cuda.pt", "views_legacy.pt"} {
		data := contentOf(t, fixture(name))
		for n := range data {
			_, err := indexBytes(data[:n])
			require.Error(t, err, "%s cut to %d bytes", name, n)
			if n >= 32 {
				require.ErrorIs(t, err, ErrCorrupt)
			}
		}
	}
}

func TestTensorsAreReadLate(t *testing.T) {
	t.Parallel()
	path := tempFile(t, contentOf(t, fixture("types.safetensors")))
	f := mustOpen(t, path)
	require.NoError(t, os.Truncate(path, 8))
	_, err := mustFind(t, f, "f32").Bytes()
	checkError(t, err, path, ErrCorrupt, "truncated")
	require.NoError(t, f.Close())
	_, err = mustFind(t, f, "f32").Bytes()
	checkError(t, err, path, fs.ErrClosed, "")
}
