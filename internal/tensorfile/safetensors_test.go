package tensorfile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/golattice/go-lattice/internal/fault"
)

func TestBadSafetensors(t *testing.T) {
	entry := func(name, dtype, shape string, begin, end int) string {
		return fmt.Sprintf(`%q:{"dtype":%q,"shape":%s,"data_offsets":[%d,%d]}`, name, dtype, shape, begin, end)
	}
	one := func(dtype, shape string, begin, end, size int) []byte {
		return safetensorsOf("{"+entry("w", dtype, shape, begin, end)+"}", size)
	}
	two := func(name string, begin, size int) []byte {
		return safetensorsOf("{"+entry("w", "F32", "[2]", 0, 8)+","+entry(name, "F32", "[2]", begin, begin+8)+"}", size)
	}
	checkBadFiles(t, OpenSafetensors, []badFile{
		{"short", []byte{2, 0, 0}, ErrCorrupt, "truncated"},
		{"long header", []byte("\x00\x00\x00\x05\x00\x00\x00\x00{}"), ErrCorrupt, "header length"},
		{"negative header", []byte("\xff\xff\xff\xff\xff\xff\xff\xff{}"), ErrCorrupt, "header length"},
		{"no header", safetensorsOf("", 0), ErrCorrupt, "JSON"},
		{"array", safetensorsOf("[]", 0), ErrCorrupt, "JSON"},
		{"unclosed", safetensorsOf(`{"w":{`, 0), ErrCorrupt, "JSON"},
		{"syntax", safetensorsOf(`{w}`, 0), ErrCorrupt, "JSON"},
		{"two objects", safetensorsOf(`{}{}`, 0), ErrCorrupt, "JSON"},
		{"encoding", safetensorsOf("{\"\xff\":1}", 0), ErrCorrupt, "UTF-8"},
		{"no dtype", safetensorsOf(`{"a\nb":{}}`, 0), ErrCorrupt, `"a\nb": corrupt file: it has no dtype`},
		{"no shape", one("F32", "null", 0, 4, 4), ErrCorrupt, "no shape"},
		{"dtype", one("F24", "[1]", 0, 3, 3), ErrUnsupported, `"F24"`},
		{"half a byte", one("F4", "[3]", 0, 2, 2), ErrCorrupt, "whole number"},
		{"fraction", one("F32", "[1.5]", 0, 6, 6), ErrCorrupt, "shape"},
		{"negative", one("F32", "[-1,-1]", 0, 4, 4), ErrCorrupt, "negative"},
		{"overflow", one("F32", "[4294967296,4294967296]", 0, 0, 0), ErrCorrupt, "overflows"},
		{"empty overflow", one("F32", "[0,4294967296,4294967296]", 0, 0, 0), ErrCorrupt, "overflows"},
		{"mismatch", one("F32", "[3]", 0, 8, 8), ErrCorrupt, "needs 12"},
		{"reversed", one("F32", "[1]", 4, 0, 4), ErrCorrupt, "data_offsets"},
		{"huge", one("U8", "[1099511627776]", 0, 1<<40, 4), ErrCorrupt, `"w": corrupt file: truncated`},
		{"trailing", one("F32", "[1]", 0, 4, 5), ErrCorrupt, "no tensor"},
		{"gap", two("v", 12, 20), ErrCorrupt, "no tensor"},
		{"overlap", two("v", 4, 12), ErrCorrupt, `overlaps that of "w"`},
		{"duplicate", two("w", 8, 16), ErrCorrupt, `"w" occurs twice`},
	})
}

func written(t *testing.T, entries []Entry) []byte {
	var file bytes.Buffer
	require.NoError(t, WriteSafetensors(&file, entries))
	return file.Bytes()
}

func TestWriteRoundTrip(t *testing.T) {
	t.Parallel()
	entriesOf := func(f *File) (entries []Entry) {
		for _, tensor := range f.Tensors {
			if tensor.DType != "C64" && tensor.DType != "F8_E4M3" {
				data, err := tensor.Bytes()
				require.NoError(t, err)
				entries = append(entries, Entry{tensor.Name, tensor.DType, tensor.Shape, data})
			}
		}
		return entries
	}
	entries := entriesOf(mustOpen(t, fixture("types.safetensors")))
	file := written(t, entries)
	assert.Equal(t, entries, entriesOf(mustOpen(t, tempFile(t, file))))
	slices.Reverse(entries)
	assert.Equal(t, file, written(t, entries))
}

func TestWriteGivesWhatPythonWrote(t *testing.T) {
	t.Parallel()
	path := fixture("writable.safetensors")
	var entries []Entry
	for _, tensor := range mustOpen(t, path).Tensors {
		data, err := tensor.Bytes()
		require.NoError(t, err)
		entries = append(entries, Entry{tensor.Name, tensor.DType, tensor.Shape, data})
	}
	require.Len(t, entries, len(writeOrder)+2, "one of each type, a scalar and an empty one")
	var file bytes.Buffer
	require.NoError(t, WriteSafetensorsWith(&file, entries, map[string]string{"format": "pt", "höhe": "a \"b\"\n"}))

	// Only the order of the header's keys may differ.
	want := contentOf(t, path)
	got := file.Bytes()
	start := 8 + binary.LittleEndian.Uint64(want)
	require.Equal(t, want[:8], got[:8])
	assert.JSONEq(t, string(want[8:start]), string(got[8:start]))
	assert.Equal(t, want[start:], got[start:])
}

func TestWriteRefusesMetadataThatJSONWouldChange(t *testing.T) {
	t.Parallel()
	for _, metadata := range []map[string]string{{"\xff": "a"}, {"a": "\xff"}} {
		var file bytes.Buffer
		require.ErrorIs(t, WriteSafetensorsWith(&file, nil, metadata), fault.ErrArgument)
		assert.Zero(t, file.Len())
	}
}

func TestWriteBytes(t *testing.T) {
	t.Parallel()
	assert.Equal(t, safetensorsOf("{}      ", 0), written(t, nil))
	assert.Empty(t, mustOpen(t, tempFile(t, written(t, nil))).Tensors)
	assert.Equal(t, safetensorsOf(`{"s":{"dtype":"F32","shape":[],"data_offsets":[0,4]}}   `, 4),
		written(t, []Entry{{Name: "s", DType: F32, Data: make([]byte, 4)}}))
}

func TestWriteRefusesBadEntries(t *testing.T) {
	t.Parallel()
	good := Entry{"w", U8, []int{1}, []byte{1}}
	for _, c := range []struct {
		entry Entry
		kind  error
	}{
		{good, fault.ErrArgument},
		{Entry{metadataKey, U8, nil, []byte{1}}, fault.ErrArgument},
		{Entry{"\xff", U8, nil, []byte{1}}, fault.ErrArgument},
		{Entry{"v", "float", nil, []byte{1}}, fault.ErrDType},
		{Entry{"v", "F8_E4M3", nil, []byte{1}}, fault.ErrDType},
		{Entry{"v", U8, []int{-1}, nil}, fault.ErrShape},
		{Entry{"v", F32, []int{2}, []byte{1}}, fault.ErrShape},
	} {
		var file bytes.Buffer
		require.ErrorIs(t, WriteSafetensors(&file, []Entry{good, c.entry}), c.kind)
		assert.Zero(t, file.Len())
	}
}
