package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/cloud/picture"
	"github.com/golattice/go-lattice/detect"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/recording"
	"github.com/golattice/go-lattice/tensor"
)

// detectorRun is the work of a detector on the jobs.
type detectorRun struct {
	*runFlags
	cmd    *cobra.Command
	d      *detect.Detector
	source source
	// gathered, unless it is nil, takes the boxes of all the jobs.
	gathered *boxFile
	// Of several scans, one may have no point in range. They are refused only if none has.
	several, inRange bool
	doubt            error
}

func (r *runner) detectAll(device *tensor.Device) (err error) {
	cmd, inputs := r.cmd, inputsOf(r.jobs)
	run := &detectorRun{runFlags: r.runFlags, cmd: cmd, source: r.source(cmd), several: len(inputs) > 1}
	if err := run.compile(device, inputs); err != nil {
		return err
	}
	detectInto := func(gathered *boxFile) error {
		t := task{alone: run.do}
		if run.gathered = gathered; gathered == nil {
			t.receipt = func(input string) model.Receipt { return run.d.Receipt(input, "") }
		}
		if err = r.eachJob(t); err != nil || run.inRange {
			return err
		}
		return failed(run.doubt)
	}
	if !run.gathers(inputs) {
		err = detectInto(nil)
	} else if errFile := writeBoxes(cmd, run.out, run.boxExtension(), true, detectInto); err == nil {
		err = failed(errFile)
	}
	return err
}

func (r *detectorRun) compile(device *tensor.Device, inputs []input) error {
	a, opts, err := r.loadDetector(r.cmd, device, &r.modelFlags, &r.maxMemory)
	if err != nil {
		return err
	}
	settings, err := detect.Summarize(a)
	if err != nil {
		return failed(err)
	}
	r.source.poses = settings.Sweeps > 1
	var calibrated bool
	opts = append(opts, detect.WithPrecision(precisions[r.precision]), detect.WithNotes(func(text string) { note(r.cmd, "%s", text) }))
	if r.d, calibrated, err = detect.CompileFor(r.cmd.Context(), a, r.source.sweeps(inputs, new(0)), opts...); err != nil {
		return failed(blame(r.model, err))
	}
	if calibrated {
		note(r.cmd, "the detector has no int8 calibration, so it was calibrated on these clouds; model.Quantize stores one")
	}
	debug.FreeOSMemory() // the weights as they were before packing
	return nil
}

func (r *detectorRun) do(j job, shown progressOf) (reports []runReport, err error) {
	l := &frameLoop{job: j, source: r.source, status: shown.status, eachFrame: r.json}
	if r.gathered != nil || j.files.out == "" || isTensorFile(j.files.extension) || j.recorded != nil && j.recorded.numberOut {
		return r.detect(l, r.gathered)
	}
	err = writeBoxes(r.cmd, j.files.out, j.files.extension, j.recorded != nil, func(file *boxFile) error {
		reports, err = r.detect(l, file)
		return err
	})
	return reports, err
}

// detect puts the boxes of all the frames in file, or if that is nil, each frame's in its own.
func (r *detectorRun) detect(l *frameLoop, file *boxFile) ([]runReport, error) {
	stream, unplaced := r.d.NewStream(), 0
	reports, err := l.each(func(frame recording.Frame, files outputFiles) (frameWork, error) {
		if isTensorFile(files.extension) {
			return frameWork{finish: func() (runReport, error) { return r.tensors(frame.Cloud, l.cloud, files.out) }}, nil
		}
		f, err := r.begin(l, stream, frame)
		return frameWork{ahead: f.run, finish: func() (runReport, error) {
			report, err := r.finish(f)
			if err != nil {
				return report, err
			}
			r.inRange = r.inRange || report.Voxels > 0
			if frame.Pose == nil && report.Voxels > 0 {
				unplaced++
			}
			return report, r.write(l, f, files, file)
		}}, err
	})
	if misfit := blame(l.cloud, r.advise(stream.Misfit())); l.recorded != nil {
		err = cmp.Or(err, misfit)
	} else {
		r.doubt = cmp.Or(r.doubt, misfit)
	}
	if err == nil && l.recorded != nil && r.source.poses && unplaced > 0 {
		warn(r.cmd, l.cloud, []string{fmt.Sprintf("the detector takes %d sweeps at once, but /tf has no pose for %d of the %d frames, "+
			"so each of those ran alone", r.d.Summary().Sweeps, unplaced, l.recorded.frames)})
	}
	return reports, err
}

// detectedFrame is a frame that has begun.
type detectedFrame struct {
	recording.Frame
	run    func() error // sets the result
	result *detect.Result
}

// begin gives the stream a recording's frame once, however often that is run. A lone scan is read anew each time, to be timed whole.
func (r *detectorRun) begin(l *frameLoop, stream *detect.Stream, frame recording.Frame) (*detectedFrame, error) {
	ctx, f := r.cmd.Context(), &detectedFrame{Frame: frame}
	if l.recorded == nil {
		f.run = func() (err error) {
			if f.result, err = stream.Next(ctx, sweepOf(frame)); err == nil && !r.several {
				err = stream.Misfit()
			}
			return r.advise(err)
		}
		return f, nil
	}
	finish, err := stream.Begin(ctx, sweepOf(frame))
	f.run = func() (err error) {
		f.result, err = finish(ctx)
		return err
	}
	return f, r.advise(err)
}

// finish runs a frame once, unless that has been done, and then times it again for --repeat.
func (r *detectorRun) finish(f *detectedFrame) (report runReport, err error) {
	var times frameTimes
	alone := f.result == nil
	for i := range 1 + r.repeat {
		if alone {
			err = r.calls.count(f.run)
		}
		if err != nil {
			return report, err
		}
		if i > 0 || r.repeat == 0 {
			times.add(f.result.Stages)
		}
	}
	result := f.result
	report, err = r.describe(f.Cloud, &times, result)
	if err == nil && r.json && alone {
		report.Calls, err = r.calls.ofWarmFrame(result.Device, f.run)
	}
	report.Detections, report.Sweeps = new(len(result.Boxes)), result.Sweeps
	if r.out == "" && (r.json || f.Cloud.Source.Format != recording.Format) {
		report.Boxes = result.Boxes
	}
	return report, err
}

// write puts the boxes in file, or if that is nil, in the frame's own.
func (r *detectorRun) write(l *frameLoop, f *detectedFrame, files outputFiles, file *boxFile) (err error) {
	warn(r.cmd, l.name(f.Frame), l.warned.fresh(f.result.Notes))
	add := func(to *boxFile) error { return to.add(l.cloud, f.Header, l.recorded != nil, f.result.Boxes) }
	if file != nil {
		err = add(file)
	} else if files.out != "" {
		err = writeBoxes(r.cmd, files.out, files.extension, false, add)
	}
	if err != nil || files.picture == "" {
		return err
	}
	return r.draw(files.picture, l.name(f.Frame), f.Cloud, f.result.Boxes)
}

func (r *detectorRun) advise(err error) error {
	if errors.Is(err, detect.ErrMisfit) {
		return fmt.Errorf("%w; or if it is right as it is, give --unchecked", err)
	}
	return err
}

func (r *detectorRun) tensors(c *cloud.Cloud, name, out string) (runReport, error) {
	var times frameTimes
	t, err := r.timeTensors(&times, func() (*model.Tensors, error) { return r.d.Tensors(r.cmd.Context(), c) })
	if err != nil {
		return runReport{}, r.advise(err)
	}
	warn(r.cmd, name, t.Notes)
	report, err := r.describe(c, &times, &detect.Result{
		Points: t.Points, Skipped: t.Skipped, Noise: t.Noise, Outside: t.Outside, Voxels: t.Voxels, FLOP: t.FLOP, Device: t.Device,
	})
	if err != nil {
		return report, err
	}
	report.Outputs = outputReports(t)
	return report, writeFile(r.cmd, out, t.WriteSafetensors)
}

func (r *detectorRun) describe(c *cloud.Cloud, times *frameTimes, result *detect.Result) (runReport, error) {
	p := runReport{
		Model: r.model, Weights: r.weights(), VoxelSize: r.d.Summary().VoxelSize[0], Tiles: 1, GFLOP: float64(result.FLOP) / 1e9,
		Points: result.Points, Skipped: result.Skipped, Noise: result.Noise, Outside: result.Outside, Voxels: result.Voxels,
	}
	p.ranOn(result.Device, cmp.Or(result.Precision, r.d.Precision()))
	times.summarize(&p)
	if !r.layers {
		return p, nil
	}
	steps, err := r.d.Profile(r.cmd.Context(), c)
	p.Layers = layerReports(steps)
	return p, err
}

func (r *detectorRun) draw(path, name string, c *cloud.Cloud, boxes []detect.Box) error {
	o := picture.Options{
		Title:    filepath.Base(name),
		Subtitle: fmt.Sprintf("%d points, with %d boxes from %s", len(c.Points), len(boxes), filepath.Base(r.model)),
		Names:    maps.Collect(slices.All(r.d.Summary().Classes)),
	}
	var drawn []picture.Box
	for _, b := range boxes {
		drawn = append(drawn, picture.Box{
			Label: b.Label, Score: b.Score, X: b.Center[0], Y: b.Center[1], Length: b.Size[0], Width: b.Size[1], Yaw: b.Yaw,
		})
	}
	img, err := picture.DrawBoxes(c, drawn, o)
	if err != nil {
		return err
	}
	return writePicture(r.cmd, path, img)
}
