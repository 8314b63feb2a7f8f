package main

import (
	"fmt"

	"github.com/golattice/go-lattice/model"
)

// isTensorFile reports whether --out asks for the network's outputs as they are.
func isTensorFile(extension string) bool { return extension == ".safetensors" }

// runTensors is predict and write, for outputs that need not have a row for each point.
func (r *cloudRun) runTensors() error {
	var times frameTimes
	t, err := r.timeTensors(&times, func() (*model.Tensors, error) { return r.m.Tensors(r.cmd.Context(), r.chunks) })
	if err != nil {
		return blame(r.cloud, err)
	}
	times.summarize(&r.report)
	r.result = &model.TiledResult{
		Points: t.Points, Voxels: t.Voxels, Skipped: t.Skipped, Noise: t.Noise, Outside: t.Outside,
		Tiles: 1, Notes: t.Notes, FLOP: t.FLOP, Device: t.Device,
	}
	r.report.Outputs = outputReports(t)
	if r.layers {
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
	return writeFile(r.cmd, r.files.out, t.WriteSafetensors)
}

// timeTensors runs a frame once, and then times it again for --repeat.
func (f *runFlags) timeTensors(times *frameTimes, run func() (*model.Tensors, error)) (t *model.Tensors, err error) {
	for frame := range 1 + f.repeat {
		if t, err = run(); err != nil {
			return nil, err
		}
		if frame > 0 || f.repeat == 0 {
			times.add(t.Stages)
		}
	}
	return t, nil
}

func outputReports(t *model.Tensors) (reports []outputReport) {
	for _, o := range t.Outputs {
		reports = append(reports, outputReport{o.Name, o.Shape, o.Stride})
	}
	return reports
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
