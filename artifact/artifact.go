// Package artifact reads and writes models in torch-lattice's format: a folder with
// graph.mlir and weights.safetensors. Beside them, model.json says how to feed the
// model a cloud. Other runtimes ignore it, and it may be absent.
//
// For the checkpoints of other libraries, see package artifact/checkpoint.
package artifact

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/atomicfile"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/mlir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/tensorfile"
	"github.com/golattice/go-lattice/tensor"
)

// The kinds of error that a file causes. Test for them with [errors.Is].
var (
	// ErrCorrupt marks a file that breaks the rules of its format.
	ErrCorrupt = tensorfile.ErrCorrupt
	// ErrUnsupported marks a file that may be sound but cannot be read, such as one in a
	// newer format, and a graph that the format cannot hold.
	ErrUnsupported = tensorfile.ErrUnsupported
)

// GraphError gives the Line and Column in graph.mlir, both from 1, at which Err arose.
// Find it with [errors.As].
type GraphError = mlir.Error

const (
	graphFile    = "graph.mlir"
	metadataFile = "model.json"

	maxGraphBytes    = 64 << 20 // three hundred times ResUNet42's
	maxMetadataBytes = 16 << 20
)

// Artifact is a graph with its weights, and what is known of how to use it.
type Artifact struct {
	Graph    *graph.Graph
	Metadata Metadata

	arguments [][]string // for each input of a loaded graph
}

// Load reads and verifies the model in a folder, and puts its weights on d. Its strided
// layers clip as torch-lattice's do, unless its model.json says otherwise.
func Load(d *tensor.Device, dir string) (*Artifact, error) {
	if err := checkFolder(dir); err != nil {
		return nil, err
	}
	return load(d, folder{
		path: func(name string) string { return filepath.Join(dir, name) }, read: readFile, weights: tensorfile.OpenSafetensors,
	})
}

// LoadFS is [Load] for a folder in a file system, such as one that is embedded in the program.
func LoadFS(d *tensor.Device, files fs.FS, dir string) (*Artifact, error) {
	return load(d, folder{
		path: func(name string) string { return path.Join(dir, name) },
		read: func(path string, _ int64) ([]byte, error) { return fs.ReadFile(files, path) },
		weights: func(path string) (*tensorfile.File, error) {
			data, err := fs.ReadFile(files, path)
			if err != nil {
				return nil, err
			}
			return tensorfile.ParseSafetensors(path, data)
		},
	})
}

// folder is where a model is read from.
type folder struct {
	path    func(name string) string
	read    func(path string, limit int64) ([]byte, error)
	weights func(path string) (*tensorfile.File, error)
}

func load(d *tensor.Device, from folder) (*Artifact, error) {
	if err := (*op.Device)(d).Check(); err != nil {
		return nil, err
	}
	path := from.path(graphFile)
	text, err := from.read(path, maxGraphBytes)
	if err != nil {
		return nil, err
	}
	module, err := mlir.Parse(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s:%w", path, err)
	}
	stored, err := readMetadata(from)
	if err != nil {
		return nil, err
	}
	weights, err := from.weights(from.path(mlir.WeightFile))
	if err != nil {
		return nil, err
	}
	defer weights.Close()
	g, err := module.Trace((*op.Device)(d), weights, stored.Bounds != unclipped)
	if err != nil {
		return nil, fmt.Errorf("%s:%w", path, err)
	}
	a := &Artifact{(*graph.Graph)(ir.Wrap(g)), stored.Metadata, module.Arguments()}
	if stored.Version == 1 {
		err = a.upgrade()
	}
	if err == nil {
		a.Metadata, err = a.stamped()
	}
	if err != nil {
		return nil, err
	}
	return a, nil
}

func checkFolder(dir string) error {
	const holds = "a model is a folder that holds " + graphFile + " and " + mlir.WeightFile
	info, err := os.Stat(dir)
	switch {
	case err != nil:
		return err
	case !info.IsDir():
		return fmt.Errorf("%s: %w: it is a file, but %s", dir, ErrUnsupported, holds)
	}
	if _, err := os.Stat(filepath.Join(dir, graphFile)); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: %s", err, holds)
	}
	return nil
}

func readFile(path string, limit int64) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s: %w: it is not a regular file", path, ErrUnsupported)
	case info.Size() > limit:
		return nil, fmt.Errorf("%s: %w: it has %d bytes, and the limit is %d", path, ErrUnsupported, info.Size(), limit)
	}
	return os.ReadFile(path)
}

// Save writes the model to a folder, which it creates if need be. A model that [Exists] there is not
// replaced until all three files are safely on disk, and other files in the folder are left alone.
// [Load] gives back a graph that computes the same bits.
//
// An operator that the format lacks is an [ErrUnsupported] that names it. The warnings
// say where another runtime would compute something else.
func (a *Artifact) Save(dir string) (warnings []string, err error) {
	if err := cmp.Or(a.Graph.Verify(), a.Metadata.Check(), a.checkChannels()); err != nil {
		return nil, err
	}
	written, err := mlir.Write((*ir.Handle)(a.Graph).Graph())
	if err != nil {
		return nil, err
	}
	metadata, err := a.stamped()
	if err != nil {
		return nil, err
	}
	stored := storedMetadata{metadataVersion, clipped, metadata}
	if written.Unclipped {
		stored.Bounds = unclipped
		warnings = append(warnings, "this model keeps every cell that its strided layers reach; other runtimes ignore "+metadataFile+
			" and will clip, which drops negative cells and sometimes the last plane")
	}
	return warnings, atomicfile.WriteAll(dir,
		atomicfile.File{Name: mlir.WeightFile, Write: func(w io.Writer) error { return tensorfile.WriteSafetensors(w, written.Weights) }},
		atomicfile.File{Name: metadataFile, Write: stored.write},
		atomicfile.File{Name: graphFile, Write: func(w io.Writer) error {
			_, err := io.WriteString(w, written.Text)
			return err
		}})
}

// Exists reports whether a folder holds any of the files of a model, which [Artifact.Save] would replace.
func Exists(dir string) bool {
	return slices.ContainsFunc([]string{graphFile, mlir.WeightFile, metadataFile}, func(name string) bool {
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
