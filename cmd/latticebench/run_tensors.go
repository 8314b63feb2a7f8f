package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/golattice/go-lattice/internal/atomicfile"
	"github.com/golattice/go-lattice/model"
)

// isTensorFile reports whether --out asks for the network's outputs as they are.
func isTensorFile(path string) bool { return strings.EqualFold(filepath.Ext(path), ".safetensors") }

// runTensors is predict and write, for outputs that need not have a row for each point.
func (r *cloudRun) runTensors() error {
	ctx := r.cmd.Context()
	var times frameTimes
	var t *model.Tensors
	for frame := range 1 + r.repeat {
		var err error
		if t, err = r.m.Tensors(ctx, r.chunks); err != nil {
			return blame(r.cloud, err)
		}
		if frame > 0 || r.repeat == 0 {
			times.add(t.Stages)
		}
	}
	times.summarize(&r.report)
	r.result = &model.TiledResult{
		Points: t.Points, Voxels: t.Voxels, Skipped: t.Skipped, Noise: t.Noise, Outside: t.Outside,
		Tiles: 1, Notes: t.Notes, FLOP: t.FLOP, Device: t.Device,
	}
	for _, o := range t.Outputs {
		r.report.Outputs = append(r.report.Outputs, outputReport{o.Name, o.Shape, o.Stride})
	}
	if r.layers {
		var err error
		if r.result.Whole, err = r.chunks.Collect(); err != nil {
			return err
		}
		if err := r.profile(); err != nil {
			return blame(r.cloud, err)
		}
	}
	r.warn()
	if r.files.out == "" {
		return nil
	}
	return atomicfile.Write(r.files.out, t.WriteSafetensors)
}

type outputReport struct {
	Name   string `json:"name"`
	Shape  []int  `json:"shape"`
	Stride [3]int `json:"stride,omitzero"`
}

func (o outputReport) String() string {
	if o.Stride == [3]int{} {
		return fmt.Sprintf("%s: dense %v", printable(o.Name), o.Shape)
	}
	return fmt.Sprintf("%s: sparse %v at stride %v", printable(o.Name), o.Shape, o.Stride)
}
