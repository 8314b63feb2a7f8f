package tensorfile

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func openPickled(t *testing.T, value string) *File {
	return mustOpen(t, tempFile(t, checkpointOf(t, value)))
}

// doubled nests pairs of the same value, which gives it 2^n paths.
func doubled(value string, n int) string { return value + strings.Repeat("2\x86", n) }

func nested(value string, n int) string { return value + strings.Repeat("\x85", n) }

func legacyOf(value, keys, storages string) []byte {
	return []byte(pickleOf(legacyMagic) + pickleOf(pyInt(1001)) + pickleOf("}") + pickleOf(value) + pickleOf(keys) + storages)
}

func legacyStorage(count uint64) string {
	return string(binary.LittleEndian.AppendUint64(nil, count)) + oneToFour
}

func TestNames(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		value string
		want  []string
	}{
		"none":         {"N", nil},
		"bare":         {pyTensor, []string{""}},
		"keys":         {pyDict(pyInt(-3), pyTensor, "N", pyTensor, pyStr(""), pyTuple("N", pyTensor)), []string{"-3", "#1", ".1"}},
		"cycle":        {"]q\x00(h\x00" + pyTensor + "h\x00e", []string{"1"}},
		"shared":       {doubled(pyTensor, 2), []string{"0.0", "0.1", "1.0", "1.1"}},
		"tangled rest": {pyTuple(doubled("]", 500), pyTensor), []string{"1"}},
		"deep rest":    {pyTuple(nested("]", 50_000), pyTensor), []string{"1"}},
		"opaque":       {pyTuple(pyCall("a", "B", pyTensor)+pyDict(pyStr("w"), pyTensor)+"b", pyTensor), []string{"1"}},
		"long string":  {pyTuple(pyStr(strings.Repeat("x", 9000)), pyTensor), []string{"1"}},
		"python 2":     {pyCall("collections", "OrderedDict", pyTuple(pyTuple("U\x01w", pyTensor), pyTuple("I7\n", pyTensor))), []string{"w", "7"}},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.want, namesOf(openPickled(t, c.value))) })
	}
}

func TestNothingIsRun(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "made")
	f := openPickled(t, pyDict(pyStr("call"), pyCall("os", "mkdir", pyStr(dir)), pyStr("w"), pyTensor))
	assert.Equal(t, []string{"w"}, namesOf(f))
	assert.NoDirExists(t, dir)
}

func TestOneNameForTwoTensors(t *testing.T) {
	t.Parallel()
	path := tempFile(t, checkpointOf(t, pyDict(
		pyStr("a.b"), pyTensor, pyStr("a"), pyDict(pyStr("b"), pyTensor),
		pyStr("c.d"), pyTensor+"q\x00", pyStr("c"), pyDict(pyStr("d"), "h\x00"))))
	f := mustOpen(t, path)
	assert.Equal(t, []string{"a.b", "c.d"}, namesOf(f))
	_, err := mustFind(t, f, "a.b").Bytes()
	checkError(t, err, path, ErrUnsupported, "two different tensors")
	assert.Equal(t, []float32{1, 2, 3, 4}, floatsOf(t, f, "c.d"))
}

func TestRefusedTensorsLeaveTheRestUsable(t *testing.T) {
	t.Parallel()
	path := fixture("refused.pt")
	f := mustOpen(t, path)
	for name, remedy := range map[string]string{
		"coo": "to_dense()", "csr": "to_dense()", "quantized": "dequantize()",
		"meta": "meta device", "negated": "resolve_neg()", "huge": "contiguous()",
	} {
		tensor := mustFind(t, f, name)
		_, err := tensor.Floats()
		checkError(t, err, path, ErrUnsupported, remedy)
		assert.NotEmpty(t, tensor.DType, name)
		if name != "huge" {
			assert.Equal(t, []int{2, 3}, tensor.Shape, name)
		}
	}
	assert.Equal(t, []float32{1, 0, 0, 0, 1, 0}, floatsOf(t, f, "dense"))
}

func TestExpandedViewsShareOneAllowance(t *testing.T) {
	t.Parallel()
	f := openPickled(t, pyTuple(doubled(pyView(fourFloats, 0, []int{1 << 20}, []int{0}), 10), pyTensor))
	total := 0
	for _, tensor := range f.Tensors {
		data, _ := tensor.Bytes()
		total += len(data)
	}
	assert.Equal(t, 16<<20+len(oneToFour), total)
}

func TestRandomViews(t *testing.T) {
	t.Parallel()
	rng := rand.New(rand.NewPCG(1, 2))
	storage := make([]byte, 256)
	for i := range storage {
		storage[i] = byte(i)
	}
	for i := range 200 {
		offset := rng.IntN(8)
		shape, strides, want := []int{}, []int{}, []byte{byte(offset)}
		for range rng.IntN(5) {
			n, stride := 1+rng.IntN(4), rng.IntN(7)
			shape, strides = append(shape, n), append(strides, stride)
			var next []byte
			for _, start := range want {
				for j := range n {
					next = append(next, start+byte(j*stride))
				}
			}
			want = next
		}
		f, err := indexBytes(zipOf(t, []uint16{zip.Store, zip.Deflate}[i%2], map[string]string{
			"data.pkl": pickleOf(pyView(pyStorage("ByteStorage", "0", 256), offset, shape, strides)),
			"data/0":   string(storage),
		}))
		require.NoError(t, err)
		got, err := f.Tensors[0].Bytes()
		require.NoError(t, err)
		require.Equal(t, want, got, "shape %v, strides %v", shape, strides)
	}
}

func TestBigEndian(t *testing.T) {
	t.Parallel()
	for class, want := range map[string]string{"DoubleStorage": "hgfedcba", "ComplexFloatStorage": "dcbahgfe"} {
		f := mustOpen(t, tempFile(t, zipOf(t, zip.Store, map[string]string{
			"data.pkl": pickleOf(pyView(pyStorage(class, "0", 1), 0, nil, nil)), "data/0": "abcdefgh", "byteorder": "big",
		})))
		got, err := f.Tensors[0].Bytes()
		require.NoError(t, err)
		assert.Equal(t, want, string(got))
	}
}

func TestLegacyStorageView(t *testing.T) {
	t.Parallel()
	storage := pyStorage("FloatStorage", "0", 4, pyTuple(pyStr("1"), pyInt(1), pyInt(3)))
	file := legacyOf(pyView(storage, 1, []int{2}, []int{1}), pyTuple(pyStr("0")), legacyStorage(4))
	assert.Equal(t, []float32{3, 4}, floatsOf(t, mustOpen(t, tempFile(t, file)), ""))
}

func TestChecksum(t *testing.T) {
	t.Parallel()
	file := checkpointOf(t, pyTensor)
	file[bytes.Index(file, []byte(oneToFour))]++
	path := tempFile(t, file)
	_, err := mustOpen(t, path).Tensors[0].Bytes()
	checkError(t, err, path, ErrCorrupt, "checksum")
}

func TestBadPickles(t *testing.T) {
	bad := func(name, value string, kind error, cause string) badFile {
		return badFile{name, checkpointOf(t, value), kind, cause}
	}
	view := func(offset, n, stride int) string {
		return pyDict(pyStr("w"), pyView(fourFloats, offset, []int{n}, []int{stride}))
	}
	scalar := func(class, key string, count int) string { return pyView(pyStorage(class, key, count), 0, nil, nil) }
	checkBadFiles(t, Open, []badFile{
		bad("protocol", "\x80\x06N", ErrUnsupported, "protocol 6"),
		bad("instruction", "\xff", ErrCorrupt, "unknown instruction"),
		bad("no value", "", ErrCorrupt, "too few operands"),
		bad("below mark", "N(\x85", ErrCorrupt, "too few operands"),
		bad("no mark", "t", ErrCorrupt, "mark"),
		bad("memo", "h\x07", ErrCorrupt, "never stored"),
		bad("odd dict", pyDict("N"), ErrCorrupt, "key without a value"),
		bad("long string", "X\xff\xff\xff\x7f", ErrCorrupt, "truncated"),
		bad("negative bytes", "\x8e\xff\xff\xff\xff\xff\xff\xff\xff", ErrCorrupt, "truncated"),
		bad("endless name", "c"+strings.Repeat("x", 5000), ErrCorrupt, "does not end"),
		bad("exponential", doubled(pyTensor, 60), ErrUnsupported, "too many names"),
		bad("deep", nested(pyTensor, 1000), ErrUnsupported, "nested"),
		bad("past the end", view(1, 4, 1), ErrCorrupt, `"w": corrupt file: shape [4]`),
		bad("offset", view(4, 1, 1), ErrCorrupt, "does not fit"),
		bad("negative offset", view(-1, 1, 1), ErrCorrupt, "offset"),
		bad("negative stride", view(3, 2, -1), ErrCorrupt, "does not fit"),
		bad("stride overflow", view(0, 5, 1<<62), ErrCorrupt, "does not fit"),
		bad("negative shape", view(0, -1, 1), ErrCorrupt, "negative"),
		bad("shape overflow", view(0, 1<<62, 0), ErrCorrupt, "overflows"),
		bad("ranks", pyView(fourFloats, 0, []int{1}, nil), ErrCorrupt, "malformed"),
		bad("no storage", pyView("N", 0, nil, nil), ErrCorrupt, "storage"),
		bad("missing storage", scalar("FloatStorage", "1", 4), ErrCorrupt, `"data/1"`),
		bad("huge storage", scalar("FloatStorage", "0", 1<<40), ErrCorrupt, "but has 16"),
		bad("negative storage", scalar("FloatStorage", "0", -1), ErrCorrupt, "claims -1"),
		bad("storage class", scalar("OddStorage", "0", 4), ErrUnsupported, "OddStorage"),
		bad("empty parameter", pyCall("torch._utils", "_rebuild_parameter"), ErrCorrupt, "no tensor"),
	})
}

func TestBadContainers(t *testing.T) {
	// claiming changes the two sizes of the storage in the central directory.
	claiming := func(method uint16, packed, size uint32) []byte {
		file := zipOf(t, method, map[string]string{"data.pkl": pickleOf(pyTensor), "data/0": oneToFour})
		entry := file[bytes.LastIndex(file, []byte("PK\x01\x02")):]
		binary.LittleEndian.PutUint32(entry[20:], packed)
		binary.LittleEndian.PutUint32(entry[24:], size)
		return file
	}
	twice := bytes.ReplaceAll(zipOf(t, zip.Store, map[string]string{"data/0": "", "data/1": ""}), []byte("data/1"), []byte("data/0"))
	keys := pyTuple(pyStr("0"))
	huge := pyView(pyStorage("FloatStorage", "0", 1<<40), 0, nil, nil)
	checkBadFiles(t, Open, []badFile{
		{"torchscript", contentOf(t, fixture("torchscript.pt")), ErrUnsupported, "state_dict()"},
		{"other zip", zipOf(t, zip.Store, map[string]string{"points.npy": ""}), ErrUnsupported, "no data.pkl"},
		{"member twice", twice, ErrCorrupt, "two members"},
		{"byte order", zipOf(t, zip.Store, map[string]string{"data.pkl": "N.", "byteorder": "middle"}), ErrCorrupt, "byte order"},
		{"larger than the file", claiming(zip.Store, 1<<31, 1<<31), ErrCorrupt, "but the file has"},
		{"sizes differ", claiming(zip.Store, 16, 1<<31), ErrCorrupt, "but holds 16"},
		{"storage bomb", claiming(zip.Deflate, 16, 1<<31), ErrUnsupported, "inflate"},
		{"pickle bomb", zipOf(t, zip.Deflate, map[string]string{"data.pkl": strings.Repeat("]", 1<<20)}), ErrUnsupported, "inflate"},
		{"legacy version", []byte(pickleOf(legacyMagic) + pickleOf(pyInt(7))), ErrUnsupported, "version"},
		{"legacy count", legacyOf(pyTensor, keys, legacyStorage(1<<63)), ErrCorrupt, "described with 4"},
		{"legacy huge", legacyOf(huge, keys, legacyStorage(1<<40)), ErrCorrupt, "truncated"},
		{"legacy unlisted", legacyOf(pyTensor, ")", ""), ErrCorrupt, "missing"},
		{"legacy undescribed", legacyOf("N", keys, legacyStorage(4)), ErrCorrupt, "never described"},
	})
}
