package train

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/internal/atomicfile"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/tensorfile"
)

// A checkpoint is a safetensors file. The tensor "training" holds the bytes of a header in JSON,
// "weight/NAME" is each weight, and "moment1/NAME" and so on are the optimizer's.
//
// Version 2 adds mixed precision. A trainer in float32 writes version 1, which older releases read too.
const (
	checkpointVersion = 2
	headerName        = "training"
)

type header struct {
	Version int             `json:"version"`
	Steps   int             `json:"steps"`
	Extra   json.RawMessage `json:"extra"`
	// These are absent from version 1.
	Precision backend.DType `json:"precision,omitempty"`
	LossScale float64       `json:"loss_scale,omitempty"`
}

func (t *Trainer) header(extra json.RawMessage) header {
	if t.program.half == 0 {
		return header{Version: 1, Steps: t.steps, Extra: extra}
	}
	return header{checkpointVersion, t.steps, extra, t.program.half, max(t.lossScale, 1)}
}

func (h *header) valid() bool {
	if h.Version == 1 {
		return h.Steps >= 0 && h.Precision == 0
	}
	half := h.Precision == backend.Float16 || h.Precision == backend.BFloat16
	return h.Version == 2 && h.Steps >= 0 && half && h.LossScale >= 1 && h.LossScale <= greatestLossScale
}

// tensors lists the trainer's own memory.
func (t *Trainer) tensors() (entries []tensorfile.Entry) {
	for _, s := range t.states {
		for i, values := range append([][]float32{s.values}, s.moments...) {
			name := "weight/" + s.name
			if i > 0 {
				name = fmt.Sprintf("moment%d/%s", i, s.name)
			}
			entries = append(entries, tensorfile.Entry{Name: name, DType: tensorfile.F32, Shape: s.current.Type().Shape, Data: hostmem.As[byte](values)})
		}
	}
	return entries
}

// Save writes a checkpoint, which appears whole or not at all. extra, which may be nil, is stored
// with it as JSON.
func (t *Trainer) Save(path string, extra any) error {
	encoded, err := json.Marshal(extra)
	if err == nil {
		encoded, err = json.Marshal(t.header(encoded))
	}
	if err == nil {
		err = t.fetch()
	}
	if err != nil {
		return err
	}
	entries := append(t.tensors(), tensorfile.Entry{Name: headerName, DType: tensorfile.U8, Shape: []int{len(encoded)}, Data: encoded})
	return atomicfile.Write(path, func(w io.Writer) error { return tensorfile.WriteSafetensors(w, entries) })
}

// Restore goes back to a checkpoint of a trainer with the same graph, optimizer and precision. Given the same
// batches, it then goes on to the same bits. After an error the trainer is as it was.
func (t *Trainer) Restore(path string) error {
	f, h, err := openCheckpoint(path)
	if err != nil {
		return err
	}
	defer f.Close()
	if h.Precision != t.program.half {
		return fault.New(fault.ErrDType, "%s is of a run with precision %v, not %v",
			path, cmp.Or(h.Precision, backend.Float32), cmp.Or(t.program.half, backend.Float32))
	}
	entries := t.tensors()
	if len(f.Tensors) != len(entries)+1 {
		return fault.New(fault.ErrShape, "%s has %d tensors where this network and optimizer have %d", path, len(f.Tensors)-1, len(entries))
	}
	stored := make([][]byte, len(entries))
	for i, e := range entries {
		found, ok := f.Lookup(e.Name)
		if !ok || found.DType != e.DType || !slices.Equal(found.Shape, e.Shape) {
			return fault.New(fault.ErrShape, "%s has no %s of shape %v, so it is of another network", path, e.Name, e.Shape)
		}
		if stored[i], err = found.Bytes(); err != nil {
			return err
		}
	}
	for i, e := range entries {
		copy(e.Data, stored[i])
	}
	t.steps, t.lossScale = h.Steps, h.LossScale
	t.updater.changed()
	return nil
}

// Inspect returns the number of steps behind a checkpoint, and decodes what was saved with it into
// extra, unless that is nil.
func Inspect(path string, extra any) (steps int, err error) {
	f, h, err := openCheckpoint(path)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	if extra != nil {
		if err := json.Unmarshal(h.Extra, extra); err != nil {
			return 0, fmt.Errorf("%s: %w: %s", path, artifact.ErrCorrupt, err.Error())
		}
	}
	return h.Steps, nil
}

func openCheckpoint(path string) (f *tensorfile.File, h header, err error) {
	if f, err = tensorfile.OpenSafetensors(path); err != nil {
		return nil, h, err
	}
	var data []byte
	if t, ok := f.Lookup(headerName); ok {
		data, err = t.Bytes()
	}
	switch malformed := json.Unmarshal(data, &h); {
	case err != nil:
	case h.Version > checkpointVersion:
		err = fmt.Errorf("%s: %w: it has format version %d, which is newer than version %d, the one this release reads: upgrade go-lattice",
			path, artifact.ErrUnsupported, h.Version, checkpointVersion)
	case malformed != nil || !h.valid():
		err = fmt.Errorf("%s: %w: it is not a training checkpoint", path, artifact.ErrCorrupt)
	default:
		return f, h, nil
	}
	f.Close()
	return nil, h, err
}
