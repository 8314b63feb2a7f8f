package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/model"
)

// cloudRun is the work on one cloud.
type cloudRun struct {
	*runFlags
	job
	cmd    *cobra.Command
	m      *model.Model
	shown  progressOf // on the bar for several clouds
	whole  *wholePicture
	result *model.TiledResult
	report runReport

	// These are for a frame of a recording.
	warned       warnings
	needsClasses bool
	ranAhead     bool // so result is there already
}

func (r *cloudRun) run() ([]runReport, error) {
	start := time.Now()
	defer r.close()
	if err := r.compute(); err != nil {
		return nil, err
	}
	r.describe()
	r.report.Seconds = time.Since(start).Round(time.Millisecond).Seconds()
	return []runReport{r.report}, nil
}

// finish writes the outputs of a cloud that was run with its neighbours.
func (r *cloudRun) finish(result *model.TiledResult) ([]runReport, error) {
	var times frameTimes
	r.result, r.report.together = result, true
	times.add(result.Stages)
	times.summarize(&r.report)
	r.warn()
	r.describe()
	return []runReport{r.report}, r.write()
}

// compute runs the model, and writes its outputs.
func (r *cloudRun) compute() error {
	if isTensorFile(r.files.extension) {
		return r.runTensors()
	}
	err := r.predict()
	if errors.Is(err, model.ErrNotPerPoint) && len(r.files.all()) == 0 && r.tile == 0 && !r.needsClasses {
		return r.runTensors()
	}
	if err != nil {
		return blame(r.cloud, err)
	}
	r.warn()
	return r.write()
}

// predict runs the cloud once, and then times it again for --repeat.
func (r *cloudRun) predict() error {
	var times frameTimes
	if r.ranAhead {
		times.add(r.result.Stages)
		times.summarize(&r.report)
		return nil
	}
	if err := r.calls.count(r.once); err != nil {
		return err
	}
	whole := r.result.Whole
	var rows model.Result
	again := func() (err error) {
		if whole != nil {
			return r.m.PredictInto(r.cmd.Context(), &rows, whole)
		}
		if err = r.once(); err == nil {
			rows.Stages = r.result.Stages
		}
		return err
	}
	for range r.repeat {
		if err := r.calls.count(again); err != nil {
			return err
		}
		times.add(rows.Stages)
	}
	if r.repeat == 0 {
		times.add(r.result.Stages)
	}
	if r.json && whole != nil {
		var err error
		if r.report.Calls, err = r.calls.ofWarmFrame(r.result.Device, again); err != nil {
			return err
		}
	}
	times.summarize(&r.report)
	if !r.layers || whole == nil {
		return nil
	}
	return r.profile()
}

func (r *cloudRun) profile() error {
	steps, err := r.m.Profile(r.cmd.Context(), r.result.Whole)
	r.report.Layers = layerReports(steps)
	return err
}

func (r *cloudRun) once() error {
	o := r.tileOptions(r.cmd)
	r.close()
	return withProgress(r.cmd, "% of the points", 100, func(show func(int, string)) (err error) {
		o.Progress = func(done, total int) {
			show(100*done/total, "")
			if r.shown.share != nil {
				r.shown.share(float64(done) / float64(total))
			}
		}
		r.result, err = r.m.PredictTiled(r.cmd.Context(), r.chunks, o)
		return err
	})
}

func (r *cloudRun) close() {
	if r.result != nil {
		r.result.Close()
	}
}

func (r *cloudRun) warn() {
	t := r.result
	notes := slices.Concat(t.Source.Notes, t.Notes)
	if lost := t.Skipped - t.Noise - t.Outside; lost > 0 {
		notes = append(notes, fmt.Sprintf("%d of %d points have a NaN or infinite coordinate or feature and were left out; "+
			"their output rows are NaN, and they get no class", lost, t.Points))
	}
	if t.Overflowed > 0 {
		notes = append(notes, fmt.Sprintf("the output of %d points overflowed %s, and they get no class; "+
			"scale the features down, or use a wider --precision", t.Overflowed, precisionName(t.Precision)))
	}
	if r.layers && t.Whole == nil {
		notes = append(notes, "--layers does not apply to a run in tiles")
	}
	if r.repeat > 0 && r.report.together {
		notes = append(notes, "--repeat does not apply to a file with neighbours; --separate runs it alone")
	}
	warn(r.cmd, r.cloud, r.warned.fresh(notes))
	if r.tile == 0 && r.maxMemory > 0 && t.Tiles > 1 && !r.report.together {
		note(r.cmd, "%s does not fit in memory whole, so it ran in %d tiles", r.cloud, t.Tiles)
	}
}

func (r *cloudRun) describe() {
	p, t := &r.report, r.result
	p.Cloud, p.Out, p.Others, p.Picture = r.cloud, r.files.out, r.files.others, r.files.picture
	p.Points, p.Skipped, p.Noise, p.Outside = t.Points, t.Skipped, t.Noise, t.Outside
	p.Voxels, p.Channels, p.Tiles = t.Voxels, t.Channels, t.Tiles
	p.GFLOP = float64(t.FLOP) / 1e9
	p.Model, p.Weights, p.VoxelSize = r.model, r.weights(), r.m.Metadata().VoxelSize
	p.ranOn(t.Device, t.Precision)
	if r.random() {
		p.Width = r.width
	}
}
