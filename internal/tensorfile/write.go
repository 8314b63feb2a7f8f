package tensorfile

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/golattice/go-lattice/internal/fault"
)

// writeOrder is the order of the types in a file, as Python's safetensors has it. The widest come first, so
// that every tensor is aligned.
var writeOrder = []DType{U64, I64, F64, F32, U32, I32, BF16, F16, U16, I16, I8, U8, Bool}

// Entry is a tensor to be written.
type Entry struct {
	Name  string
	DType DType  // one of the constants
	Shape []int  // empty for a scalar
	Data  []byte // contiguous, row-major and little-endian
}

// WriteSafetensors writes the entries as a safetensors file. The bytes do not
// depend on the order of the entries. If any entry is invalid, nothing is
// written.
func WriteSafetensors(w io.Writer, entries []Entry) error {
	return WriteSafetensorsWith(w, entries, nil)
}

// WriteSafetensorsWith is [WriteSafetensors], and stores metadata as the header's __metadata__ unless it is empty.
func WriteSafetensorsWith(w io.Writer, entries []Entry, metadata map[string]string) error {
	entries = slices.SortedFunc(slices.Values(entries), func(a, b Entry) int {
		byType := slices.Index(writeOrder, a.DType) - slices.Index(writeOrder, b.DType)
		return cmp.Or(byType, cmp.Compare(a.Name, b.Name))
	})
	header, err := encodeHeader(entries, metadata)
	if err != nil {
		return err
	}
	if _, err := w.Write(header); err != nil {
		return err
	}
	for _, e := range entries {
		if _, err := w.Write(e.Data); err != nil {
			return err
		}
	}
	return nil
}

// encodeHeader returns all that comes before the data of the entries.
func encodeHeader(entries []Entry, metadata map[string]string) ([]byte, error) {
	header := map[string]any{}
	for key, value := range metadata {
		if !utf8.ValidString(key) || !utf8.ValidString(value) {
			return nil, fault.New(fault.ErrArgument, "the metadata %s is not UTF-8", quote(key))
		}
		header[metadataKey] = metadata
	}
	var begin int64
	for _, e := range entries {
		if err := e.check(); err != nil {
			return nil, inTensor(e.Name, err)
		}
		if header[e.Name] != nil {
			return nil, fault.New(fault.ErrArgument, "two tensors are named %s", quote(e.Name))
		}
		end := begin + int64(len(e.Data))
		shape := append([]int{}, e.Shape...) // never nil, which would be written as null
		header[e.Name] = headerEntry{DType: e.DType, Shape: shape, Offsets: []int64{begin, end}}
		begin = end
	}
	text, err := json.Marshal(header)
	if err != nil {
		return nil, err
	}
	for len(text)%8 != 0 { // so that the data is aligned
		text = append(text, ' ')
	}
	length := binary.LittleEndian.AppendUint64(nil, uint64(len(text)))
	return append(length, text...), nil
}

func (e Entry) check() error {
	if e.Name == metadataKey || !utf8.ValidString(e.Name) {
		return fault.New(fault.ErrArgument, "a name must be UTF-8, and not %s", metadataKey)
	}
	if !slices.Contains(writeOrder, e.DType) {
		return fault.New(fault.ErrDType, "%q cannot be written", e.DType)
	}
	size, err := byteSize(e.DType, e.Shape)
	if err != nil {
		return fault.New(fault.ErrShape, "%v", err)
	}
	if size != len(e.Data) {
		return fault.New(fault.ErrShape, "it has %d bytes, but %s %v needs %d", len(e.Data), e.DType, e.Shape, size)
	}
	return nil
}
