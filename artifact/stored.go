package artifact

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"slices"

	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op/conv"
)

const (
	metadataVersion = 2

	clipped, unclipped = "clipped", "unclipped"
)

// storedMetadata is model.json.
type storedMetadata struct {
	Version int `json:"version"`
	// Bounds is for graph.mlir, which cannot say whether its layers clip.
	Bounds string `json:"bounds,omitempty"`
	Metadata
}

func (s storedMetadata) write(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(s)
}

func readMetadata(from folder) (s storedMetadata, err error) {
	path := from.path(metadataFile)
	data, err := from.read(path, maxMetadataBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	if err != nil {
		return s, err
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	// The version goes first, since a newer file may have keys that this release lacks.
	var header struct{ Version int }
	if err = json.Unmarshal(data, &header); err == nil && header.Version > metadataVersion {
		return s, fmt.Errorf("%s: %w: it has format version %d, which is newer than version %d, the one this release reads: upgrade go-lattice",
			path, ErrUnsupported, header.Version, metadataVersion)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields() // a misspelt key must not pass for a default
	switch err = cmp.Or(err, decoder.Decode(&s), s.Check()); {
	case err != nil:
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			path += fmt.Sprint(":", 1+bytes.Count(data[:syntax.Offset], []byte("\n")))
		}
	case s.Version < 1:
		err = fmt.Errorf(`it has no format version: add "version": %d`, metadataVersion)
	case !slices.Contains([]string{"", clipped, unclipped}, s.Bounds):
		err = fmt.Errorf("bounds must be %q or %q, not %q", clipped, unclipped, s.Bounds)
	default:
		return s, nil
	}
	return s, fmt.Errorf("%s: %w: %s", path, ErrCorrupt, err.Error())
}

// upgrade writes out what version 1 of model.json meant by leaving a key out.
func (a *Artifact) upgrade() error {
	m := &a.Metadata
	m.Unit = cmp.Or(m.Unit, CloudUnit)
	m.VoxelSize = cmp.Or(m.VoxelSize, 0.05)
	if in := a.Graph.Inputs(); m.Features == nil && len(in) == 1 && in[0].Channels == 4 {
		m.Features = []string{"x", "y", "z", "intensity"}
	}
	if m.Origin == nil { // it was each cloud's minimum corner
		m.ExactCells = a.trainedOnAnyGrid()
		m.FromMinimum = !m.ExactCells
	}
	restoreWideCodes(m.Classes)
	if m.Int8 == nil {
		return nil
	}
	return a.renumberLayers()
}

// trainedOnAnyGrid reports whether a model came from this project's own training, which shifts each crop against
// the grid, and cannot see the origin. Such a model can take the grid that is fixed in the world. One from
// elsewhere may have learnt where the ground lies on it, and can lose half of its accuracy on another.
func (a *Artifact) trainedOnAnyGrid() bool {
	m := &a.Metadata
	if m.Features == nil || m.Classes == nil || channels.ReadsCoordinates(m.Features) {
		return false
	}
	names := slices.Collect(maps.Values((*ir.Handle)(a.Graph).Graph().WeightNames))
	ownNetwork := slices.Contains(names, "0.stem.3.main.0.weight") && slices.Contains(names, "1.weight")
	return ownNetwork || slices.Contains(m.Features, "offset_z")
}

// renumberLayers leaves in float32 the layers that only later outputs need, which a calibration of
// version 1 passed over.
func (a *Artifact) renumberLayers() error {
	flat, err := a.flat()
	if err != nil || len(flat.Outputs) < 2 {
		return err
	}
	first, _ := ir.ID(flat.Outputs[0])
	calibrated := flat.Ancestors(func(id int) bool { return id == first })
	layers, place := a.Metadata.Int8.Layers, 0
	for id, n := range flat.Nodes {
		if _, isConv := n.Op.(conv.Conv); !isConv || place > len(layers) {
			continue
		}
		if !calibrated[id] {
			layers = slices.Insert(layers, place, graph.Layer{})
		}
		place++
	}
	a.Metadata.Int8.Layers = layers
	return nil
}

// restoreWideCodes undoes the renumbering of labels, one of which was above 255, that training did by itself.
func restoreWideCodes(classes []Class) {
	wide := false
	for i, c := range classes {
		if c.WriteAs != i || len(c.ReadFrom) != 1 || c.Name != fmt.Sprint("class ", c.ReadFrom[0]) {
			return
		}
		wide = wide || c.ReadFrom[0] > math.MaxUint8
	}
	for i := 0; wide && i < len(classes); i++ {
		classes[i].WriteAs = classes[i].ReadFrom[0]
	}
}
