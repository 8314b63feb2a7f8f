// Package artifact reads and writes models. A model is a folder with three files:
//
//   - graph.json lists the operators. docs/graph.md defines it.
//   - weights.safetensors holds their weights.
//   - model.json says how to feed the model a cloud, and what its output means. It may be absent.
//
// A folder that torch-lattice exported, which has graph.mlir in place of graph.json, is read too. For the
// checkpoints of other libraries, see package artifact/checkpoint.
package artifact

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/atomicfile"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/graphfile"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/tensorfile"
	"github.com/golattice/go-lattice/tensor"
)

// The kinds of error that a file causes. Test for them with [errors.Is].
var (
	// ErrCorrupt marks a file that breaks the rules of its format.
	ErrCorrupt = tensorfile.ErrCorrupt
	// ErrUnsupported marks a file that may be sound but cannot be read, such as one in a newer format.
	ErrUnsupported = tensorfile.ErrUnsupported
)

// GraphError gives the Line and Column in the graph's file, both from 1, at which Err arose.
// Find it with [errors.As].
type GraphError = fault.TextError

// WeightFile is the file of a model's folder that holds the weights.
const WeightFile = "weights.safetensors"

const (
	graphFile    = graphfile.Name
	importedFile = "graph.mlir"
	metadataFile = "model.json"
)

// Artifact is a graph with its weights, and what is known of how to use it.
type Artifact struct {
	Graph    *graph.Graph
	Metadata Metadata

	arguments [][]string // for each input of a loaded graph
}

// Save writes the model to a folder, which it creates if need be. A model that [Exists] there is not
// replaced until all three files are safely on disk. Its stored example goes with it, and other files are left alone.
// [Load] gives back a graph that computes the same bits.
//
// The warnings name each [graph.Function] that a program must have to load the model.
func (a *Artifact) Save(dir string) (warnings []string, err error) {
	if err := cmp.Or(a.Graph.Verify(), a.Metadata.Check(), a.checkChannels()); err != nil {
		return nil, err
	}
	written, err := graphfile.Write((*ir.Handle)(a.Graph).Graph())
	if err != nil {
		return nil, err
	}
	metadata, err := a.stamped()
	if err != nil {
		return nil, err
	}
	for _, name := range written.Functions {
		warnings = append(warnings, fmt.Sprintf("the model calls the Go function %q, so only a program that has it can load it", name))
	}
	err = atomicfile.WriteAll(dir,
		atomicfile.File{Name: WeightFile, Write: func(w io.Writer) error { return tensorfile.WriteSafetensors(w, written.Weights) }},
		atomicfile.File{Name: metadataFile, Write: storedMetadata{Version: metadataVersion, Metadata: metadata}.write},
		atomicfile.File{Name: graphFile, Write: func(w io.Writer) error {
			_, err := w.Write(written.Text)
			return err
		}})
	if err != nil {
		return nil, err
	}
	// These belong to the model that was replaced.
	for _, name := range []string{importedFile, graphfile.ExampleName} {
		if err := os.Remove(filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return warnings, err
		}
	}
	return warnings, nil
}

// FileNames returns those of all the files that a model can have. The graphs come last, so a folder that is
// copied in this order does not load until it is whole.
func FileNames() []string {
	return []string{WeightFile, metadataFile, graphfile.ExampleName, importedFile, graphFile}
}

// Exists reports whether a folder holds any of the files of a model, which [Artifact.Save] would replace.
func Exists(dir string) bool {
	return slices.ContainsFunc([]string{graphFile, importedFile, WeightFile, metadataFile}, func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	})
}

func (a *Artifact) checkChannels() error {
	in, features := a.Graph.Inputs(), len(a.Metadata.Features)
	if len(in) == 1 && features > 0 && features != in[0].Channels {
		return fmt.Errorf("%w: the network takes %d channels, but there are %d features", tensor.ErrShape, in[0].Channels, features)
	}
	return nil
}
