package tensorfile

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"unicode/utf8"
)

const (
	// maxHeader is the limit that the format sets on its JSON.
	maxHeader = 100_000_000
	// metadataKey is the one key of the header that is no tensor.
	metadataKey = "__metadata__"
	jsonSpace   = " \t\r\n"
)

// headerEntry is one tensor in the header of a safetensors file.
type headerEntry struct {
	DType   DType   `json:"dtype"`
	Shape   []int   `json:"shape"`
	Offsets []int64 `json:"data_offsets"`
	name    string
}

// isSafetensors looks for a plausible length and the start of a JSON object,
// since the format has no magic number.
func isSafetensors(head []byte) bool {
	if len(head) < 10 || head[8] != '{' {
		return false
	}
	n := binary.LittleEndian.Uint64(head)
	if n < 2 || n > maxHeader {
		return false
	}
	text := head[9:min(len(head), 8+int(n))]
	if slices.ContainsFunc(text, func(b byte) bool { return b < '\t' }) {
		return false
	}
	text = bytes.TrimLeft(text, jsonSpace)
	return len(text) > 0 && (text[0] == '"' || text[0] == '}')
}

func listSafetensors(src source, head []byte) (File, error) {
	if isTorchZip(head) || isLegacy(head) {
		return File{}, unsupported("it is a checkpoint from torch.save, not safetensors")
	}
	if len(head) < 8 {
		return File{}, corrupt("truncated: %d bytes are too few for safetensors", len(head))
	}
	n := binary.LittleEndian.Uint64(head)
	if n > uint64(src.size-8) {
		return File{}, corrupt("the header length is %d, but the file has %d bytes: it is truncated, or not safetensors", n, src.size)
	}
	if n > maxHeader {
		return File{}, corrupt("the header length is %d, and the limit of safetensors is %d", n, maxHeader)
	}
	header, err := src.read(8, int(n))
	if err != nil {
		return File{}, err
	}
	var metadata json.RawMessage
	entries, err := parseHeader(header, &metadata)
	if err != nil {
		return File{}, err
	}
	start := 8 + int64(n)
	if err := checkLayout(entries, src.size-start); err != nil {
		return File{}, err
	}
	tensors := make([]Tensor, len(entries))
	for i, e := range entries {
		offset, size := start+e.Offsets[0], int(e.Offsets[1]-e.Offsets[0])
		tensors[i] = Tensor{Name: e.name, DType: e.DType, Shape: e.Shape, read: func() ([]byte, error) {
			return src.read(offset, size)
		}}
	}
	slices.SortFunc(tensors, func(a, b Tensor) int { return cmp.Compare(a.Name, b.Name) })
	return File{Format: "safetensors", Tensors: tensors, Metadata: metadata}, nil
}

// parseHeader goes key by key, because decoding into a map would hide a name
// that occurs twice.
func parseHeader(header []byte, metadata *json.RawMessage) ([]headerEntry, error) {
	if !utf8.Valid(header) {
		return nil, corrupt("the JSON header is not UTF-8")
	}
	dec := json.NewDecoder(bytes.NewReader(header))
	if token, err := dec.Token(); err != nil || token != json.Delim('{') {
		return nil, corrupt("the header is not a JSON object")
	}
	var entries []headerEntry
	seen := map[string]bool{}
	for dec.More() {
		token, err := dec.Token()
		if err != nil {
			return nil, badJSON(err)
		}
		name, _ := token.(string)
		if seen[name] {
			return nil, corrupt("the name %s occurs twice", quote(name))
		}
		seen[name] = true
		if name == metadataKey {
			if err := dec.Decode(metadata); err != nil {
				return nil, badJSON(err)
			}
			continue
		}
		e := headerEntry{name: name}
		if err := dec.Decode(&e); err != nil {
			return nil, inTensor(name, badJSON(err))
		}
		if err := e.check(); err != nil {
			return nil, inTensor(name, err)
		}
		entries = append(entries, e)
	}
	if _, err := dec.Token(); err != nil {
		return nil, badJSON(err)
	}
	if len(bytes.TrimLeft(header[dec.InputOffset():], jsonSpace)) > 0 {
		return nil, corrupt("the header goes on after its JSON object")
	}
	return entries, nil
}

func badJSON(err error) error {
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return corrupt("the JSON header has %s for its %s", quote(e.Value), cmp.Or(e.Field, "description"))
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return corrupt("the JSON header ends early")
	}
	return corrupt("bad JSON in the header: %v", err)
}

func (e headerEntry) check() error {
	switch {
	case e.DType == "":
		return corrupt("it has no dtype")
	case e.DType.bits() == 0:
		return unsupported("its dtype %s is unknown", quote(string(e.DType)))
	case e.Shape == nil:
		return corrupt("it has no shape")
	case len(e.Offsets) != 2 || e.Offsets[0] < 0 || e.Offsets[1] < e.Offsets[0]:
		return corrupt("its data_offsets are not a begin and an end, in order")
	}
	size, err := byteSize(e.DType, e.Shape)
	if err != nil {
		return corrupt("%v", err)
	}
	if got := e.Offsets[1] - e.Offsets[0]; got != int64(size) {
		return corrupt("its data_offsets span %d bytes, but %s %v needs %d", got, e.DType, e.Shape, size)
	}
	return nil
}

// checkLayout checks that the tensors tile the data exactly, as the format
// requires. It reorders the entries.
func checkLayout(entries []headerEntry, size int64) error {
	slices.SortStableFunc(entries, func(a, b headerEntry) int { return slices.Compare(a.Offsets, b.Offsets) })
	var end int64
	for i, e := range entries {
		switch {
		case e.Offsets[1] > size:
			return inTensor(e.name, corrupt("truncated: it ends at byte %d of the data, but there are %d", e.Offsets[1], size))
		case e.Offsets[0] < end:
			return inTensor(e.name, corrupt("its data overlaps that of %s", quote(entries[i-1].name)))
		case e.Offsets[0] > end:
			return inTensor(e.name, corrupt("the %d bytes before it belong to no tensor", e.Offsets[0]-end))
		}
		end = e.Offsets[1]
	}
	if end != size {
		return corrupt("the last %d bytes belong to no tensor", size-end)
	}
	return nil
}
