// Package graphfile reads and writes graph.json, the stored form of a graph. docs/graph.md defines it.
//
// It knows no operator. Each gives its name and its operands in its op.Definition, and its exported
// fields are its attributes.
package graphfile

import (
	"encoding/json"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/tensorfile"

	// Each family defines its operators as it is imported.
	_ "github.com/golattice/go-lattice/internal/op/bev"
	_ "github.com/golattice/go-lattice/internal/op/dense"
	_ "github.com/golattice/go-lattice/internal/op/voxel"
)

const (
	// Version is that of the format.
	Version = 1
	// Name is that of the file in a model's folder.
	Name = "graph.json"
	// ExampleName is that of the file beside it that has an input, and what the graph's values should be for that.
	ExampleName = "example.safetensors"
)

// document is the whole file. Its entries are decoded one by one, so that an error can name its line.
type document struct {
	Version   int               `json:"version"`
	Inputs    []json.RawMessage `json:"inputs"`
	Constants []json.RawMessage `json:"constants"`
	Nodes     []json.RawMessage `json:"nodes"`
	Outputs   []json.RawMessage `json:"outputs"`
}

type input struct {
	Name  string        `json:"name"`
	DType backend.DType `json:"dtype,omitzero"`
	// Shape has op.Any for its first dimension.
	Shape []int `json:"shape"`
	// Stride makes it sparse.
	Stride *[3]int `json:"stride,omitempty"`
}

// constant is a weight that takes several tensors of the weight file: a sparse one, or a quantized one.
// Any other weight needs no entry.
type constant struct {
	Name         string     `json:"name"`
	Layout       *op.Layout `json:"layout,omitempty"`
	Quantization *op.Scheme `json:"quantization,omitempty"`
	Shape        []int      `json:"shape,omitempty"` // of what a quantized one stands for
}

// The tensors of a constant have its name and these endings.
var (
	sparseParts    = []string{".coords", ".features"}
	quantizedParts = []string{".codes", ".scales", ".offsets"}
)

type node struct {
	Op string `json:"op"`
	// Module says, for people, where in the network it came from.
	Module string `json:"module,omitempty"`
	// Inputs has nil for an operand that is absent.
	Inputs     []*string       `json:"inputs"`
	Attributes json.RawMessage `json:"attributes,omitempty"`
	Outputs    []string        `json:"outputs"`
}

// featuresOp takes a sparse value off its cells. It is no operator, since it computes nothing.
const featuresOp = "features"

type output struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// StoredTypes gives each dtype's name in a safetensors file.
var StoredTypes = map[backend.DType]tensorfile.DType{
	backend.Float64: tensorfile.F64, backend.Float32: tensorfile.F32, backend.Float16: tensorfile.F16, backend.BFloat16: tensorfile.BF16,
	backend.Int64: tensorfile.I64, backend.Int32: tensorfile.I32, backend.Int8: tensorfile.I8, backend.Uint8: tensorfile.U8,
}
