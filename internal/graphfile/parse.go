package graphfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/tensorfile"
)

// File is a graph that has been parsed, but whose operands have not been checked yet.
type File struct {
	text      string
	inputs    []entry[input]
	constants []entry[constant]
	nodes     []entry[node]
	outputs   []entry[output]
}

// entry is a part of the file, and how many bytes come before it.
type entry[T any] struct {
	at   int
	item T
}

// blame returns an error at a place in the file. Unless it says that the file is unsupported, that is corrupt.
func (f *File) blame(at int, err error) error {
	if !errors.Is(err, tensorfile.ErrUnsupported) {
		err = fault.Marked(tensorfile.ErrCorrupt, err)
	}
	return fault.At(f.text, at, err)
}

func unsupported(format string, args ...any) error {
	return fault.Marked(tensorfile.ErrUnsupported, fmt.Errorf(format, args...))
}

// Parse reads the text of a graph. Its errors are of type *fault.TextError.
func Parse(text []byte) (*File, error) {
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	f := &File{text: string(text)}
	if err := f.checkVersion(text); err != nil {
		return nil, err
	}
	var d document
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	switch err := decoder.Decode(&d); {
	case err != nil:
		return nil, f.blame(0, err)
	case len(d.Inputs) == 0 || len(d.Outputs) == 0:
		return nil, f.blame(0, errors.New("a graph needs an input and an output"))
	case max(len(d.Inputs), len(d.Constants), len(d.Nodes)/2, len(d.Outputs)) > ir.MaxOperators: // half may be of featuresOp
		return nil, f.blame(0, fault.New(fault.ErrRange, "the graph has more than %d operators, inputs, constants or outputs", ir.MaxOperators))
	}
	if err := cmp.Or(
		decodeAll(f, d.Inputs, &f.inputs),
		decodeAll(f, d.Constants, &f.constants),
		decodeAll(f, d.Nodes, &f.nodes),
		decodeAll(f, d.Outputs, &f.outputs),
	); err != nil {
		return nil, err
	}
	return f, nil
}

// Exposing returns the graph with some of its values for outputs, under their own names.
func (f *File) Exposing(values []string) *File {
	exposed := *f
	exposed.outputs = nil
	for _, name := range values {
		exposed.outputs = append(exposed.outputs, entry[output]{item: output{Name: name, Value: name}})
	}
	return &exposed
}

// checkVersion goes first, since a newer file may have keys that this release lacks.
func (f *File) checkVersion(text []byte) error {
	var header struct{ Version int }
	err := json.Unmarshal(text, &header)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return f.blame(max(int(syntax.Offset)-1, 0), err)
	}
	switch {
	case err != nil:
		return f.blame(0, err)
	case header.Version < 1:
		return f.blame(0, fmt.Errorf(`it has no format version: add "version": %d`, Version))
	case header.Version > Version:
		return f.blame(0, unsupported("it has format version %d, which is newer than version %d, the one this release reads: upgrade go-lattice",
			header.Version, Version))
	}
	return nil
}

func decodeAll[T any](f *File, texts []json.RawMessage, entries *[]entry[T]) error {
	searched := 0
	for _, text := range texts {
		e := entry[T]{at: searched + strings.Index(f.text[searched:], string(text))}
		if err := decodeStrictly(text, &e.item); err != nil {
			return f.blame(e.at, err)
		}
		*entries = append(*entries, e)
		searched = e.at + len(text)
	}
	return nil
}
