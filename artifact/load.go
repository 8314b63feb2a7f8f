package artifact

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/graphfile"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/mlir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/user"
	"github.com/golattice/go-lattice/internal/tensorfile"
	"github.com/golattice/go-lattice/tensor"
)

const (
	maxGraphBytes    = 64 << 20 // more than a thousand times ResUNet42's
	maxMetadataBytes = 16 << 20

	folderHolds = "a model is a folder that holds " + WeightFile + ", and " + graphFile + " or " + importedFile
)

// Load reads and verifies the model in a folder, and puts its weights on d. The strided layers of a
// graph.mlir clip as torch-lattice's do, unless its model.json says otherwise.
func Load(d *tensor.Device, dir string) (*Artifact, error) { return Loader{}.Load(d, dir) }

// LoadFS is [Load] for a folder in a file system, such as one that is embedded in the program.
func LoadFS(d *tensor.Device, files fs.FS, dir string) (*Artifact, error) {
	return Loader{}.LoadFS(d, files, dir)
}

// Loader loads models that call operators of your own.
type Loader struct {
	// Functions are found by their names. Their results are as the model declares them.
	Functions []*graph.Function
}

// Load is [Load] with the functions.
func (l Loader) Load(d *tensor.Device, dir string) (*Artifact, error) {
	info, err := os.Stat(dir)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return nil, fmt.Errorf("%s: %w: it is a file, but %s", dir, ErrUnsupported, folderHolds)
	}
	return l.load(d, onDisk(dir))
}

// IsDetector reports whether a folder holds a model that gives boxes. It reads only its model.json.
func IsDetector(dir string) (bool, error) {
	stored, err := readMetadata(onDisk(dir))
	return stored.Detector != nil, err
}

func onDisk(dir string) folder {
	return folder{
		path:    func(name string) string { return filepath.Join(dir, name) },
		read:    readFile,
		weights: tensorfile.OpenSafetensors,
	}
}

// LoadFS is [LoadFS] with the functions.
func (l Loader) LoadFS(d *tensor.Device, files fs.FS, dir string) (*Artifact, error) {
	return l.load(d, folder{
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

// readGraph returns the text of the graph, and the name of its file.
func (f folder) readGraph() (text []byte, name string, err error) {
	own, errOwn := f.read(f.path(graphFile), maxGraphBytes)
	imported, errImported := f.read(f.path(importedFile), maxGraphBytes)
	hasOwn := !errors.Is(errOwn, fs.ErrNotExist)
	hasImported := !errors.Is(errImported, fs.ErrNotExist)
	switch {
	case errOwn == nil && errImported == nil:
		return nil, "", fmt.Errorf("%s: %w: there is a %s beside it, and the weights can be for only one: remove the older",
			f.path(graphFile), ErrCorrupt, importedFile)
	case hasOwn:
		return own, graphFile, errOwn
	case hasImported:
		return imported, importedFile, errImported
	}
	return nil, "", fmt.Errorf("%w: %s", errOwn, folderHolds)
}

// tracer makes a model of a graph's text that has been parsed.
type tracer func(d *op.Device, weights *tensorfile.File, stored storedMetadata) (*Artifact, error)

func (l Loader) load(d *tensor.Device, from folder) (*Artifact, error) {
	if err := (*op.Device)(d).Check(); err != nil {
		return nil, err
	}
	text, name, err := from.readGraph()
	if err != nil {
		return nil, err
	}
	parse := l.parse
	if name == importedFile {
		parse = parseImported
	}
	trace, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s:%w", from.path(name), err)
	}
	stored, err := readMetadata(from)
	if err != nil {
		return nil, err
	}
	weights, err := from.weights(from.path(WeightFile))
	if err != nil {
		return nil, err
	}
	defer weights.Close()
	a, err := trace((*op.Device)(d), weights, stored)
	if err != nil {
		return nil, fmt.Errorf("%s:%w", from.path(name), err)
	}
	if err := a.adopt(stored); err != nil {
		return nil, err
	}
	return a, nil
}

func (l Loader) parse(text []byte) (tracer, error) {
	file, err := graphfile.Parse(text)
	functions := map[string]*user.Function{}
	for _, f := range l.Functions {
		if f != nil && f.Forward != nil {
			functions[f.Name] = ir.Bridge(f.Forward, f.Gradient)
		}
	}
	return func(d *op.Device, weights *tensorfile.File, _ storedMetadata) (*Artifact, error) {
		g, err := file.Trace(graphfile.Source{Device: d, Weights: weights, Functions: functions})
		if err != nil {
			return nil, err
		}
		return &Artifact{Graph: (*graph.Graph)(ir.Wrap(g)), arguments: argumentsOf(g)}, nil
	}, err
}

func parseImported(text []byte) (tracer, error) {
	module, err := mlir.Parse(string(text))
	return func(d *op.Device, weights *tensorfile.File, stored storedMetadata) (*Artifact, error) {
		g, err := module.Trace(d, weights, stored.Bounds != unclipped)
		if err != nil {
			return nil, err
		}
		return &Artifact{Graph: (*graph.Graph)(ir.Wrap(g)), arguments: module.Arguments()}, nil
	}, err
}

// adopt takes the settings of a model.json of any version.
func (a *Artifact) adopt(stored storedMetadata) (err error) {
	a.Metadata = stored.Metadata
	if stored.Version == 1 {
		if err := a.upgrade(); err != nil {
			return err
		}
	}
	a.Metadata, err = a.stamped()
	return err
}
