package model

import (
	"context"
	"io"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/pointfile/npy"
)

// WriteNPY writes one of the network's outputs as a float32 matrix in NumPy's format, with a row for each
// point unless the output is global. Output 0 is the model's own, and those of [Model.Outputs] follow it.
func (t *TiledResult) WriteNPY(ctx context.Context, w io.Writer, output int) error {
	if output < 0 || output >= len(t.model.outputs) {
		return fault.New(fault.ErrArgument, "output %d: the network has %d", output, len(t.model.outputs))
	}
	described := t.model.outputs[output]
	started := false
	return t.Each(func(_ *cloud.Cloud, r *Result) error {
		values := *r.features(output)
		if !started {
			started = true
			rows := t.Points
			if described.global {
				rows = len(values) / described.channels
			}
			if _, err := w.Write(npy.MatrixHead(rows, described.channels)); err != nil {
				return err
			}
		}
		if _, err := w.Write(hostmem.As[byte](values)); err != nil {
			return err
		}
		return ctx.Err()
	})
}
