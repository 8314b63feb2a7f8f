package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/sysmem"
	"github.com/golattice/go-lattice/tensor"
	"github.com/golattice/go-lattice/train/segment"
)

const (
	checkpointFile = "checkpoint.safetensors"
	curvesFile     = "curves.png"
)

type trainFlags struct {
	deviceFlags
	readFlags
	segment.Options
	folderFlags
	classes, features string
	validate          []string
	maxMemory         memoryFlag
	held              int64 // the bytes of the clouds that have been read
}

// trainReport is what train prints. Its keys are kept for good.
type trainReport struct {
	Out        string              `json:"out"`
	Steps      int                 `json:"steps"`
	Voxels     int64               `json:"voxels"`
	Seconds    float64             `json:"seconds"`
	Loss       float64             `json:"loss"`
	Validation *segment.Validation `json:"validation"`
}

func trainCommand() *cobra.Command {
	f := trainFlags{Options: segment.Defaults()}
	cmd := &cobra.Command{
		Use:     "train CLOUD... --out DIR",
		Short:   "Train a segmentation model on labelled clouds",
		Example: "  latticebench train tiles/ --classes 'other=*:1,ground=2,building=6' --out my-model",
		Args:    cobra.MinimumNArgs(1),
		RunE:    f.run,
	}
	f.deviceFlags.register(cmd)
	f.readFlags.register(cmd)
	f.units.register(cmd)
	f.maxMemory.register(cmd)
	f.folderFlags.register(cmd, "the `FOLDER` for the model, its checkpoint and its curves")
	flags, a := cmd.Flags(), &f.Augmentation
	flags.StringVar(&f.classes, "classes", "", classesHelp+" (default: one for each label)")
	flags.StringVar(&f.features, "features", strings.Join(f.Metadata.Features, ","), "`LIST` of input channels")
	flags.Float64Var(&f.Metadata.VoxelSize, "voxel", f.Metadata.VoxelSize, "voxel `SIZE`, in metres")
	flags.IntSliceVar(&f.Channels, "channels", f.Channels, "`LIST` of the channels at each level of the U-Net, finest first")
	flags.IntVar(&f.Steps, "steps", f.Steps, "train for `N` steps")
	flags.Uint64Var(&f.Seed, "seed", 0, "`N` chooses the first weights and the crops")
	flags.BoolVar(&f.Resume, "resume", false, "go on from the checkpoint in the folder")
	flags.IntVar(&f.CheckpointEvery, "checkpoint-every", f.CheckpointEvery, "write a checkpoint every `N` steps")
	flags.IntVar(&f.Batch, "batch", f.Batch, "`N` crops in each step")
	flags.Float64Var(&f.Crop, "crop", 0, "the `SIDE` of a crop, in metres (default: 120 voxels)")
	flags.Float64Var(&f.LearningRate, "learning-rate", f.LearningRate, "the peak `RATE`")
	flags.Float64Var(&f.WeightDecay, "weight-decay", f.WeightDecay, "AdamW's weight `DECAY`")
	flags.Float64Var(&f.Balance, "balance", f.Balance, "weight each class by its rarity to this `POWER`")
	flags.StringArrayVar(&f.validate, "validate", nil, "score on this `CLOUD` or folder; it can be given several times")
	flags.Float64Var(&f.Holdout, "holdout", f.Holdout, "without --validate, hold back this `SHARE` of each cloud's labelled points to score on")
	flags.BoolVar(&a.Turn, "turn", a.Turn, "rotate and mirror each crop")
	flags.Float64Var(&a.Scale, "scale", a.Scale, "scale each crop by up to this `SHARE`")
	flags.Float64Var(&a.Stretch, "stretch", a.Stretch, "make each crop taller by up to this `SHARE`")
	flags.Float64Var(&a.Tilt, "tilt", a.Tilt, "tilt each crop by up to this `SLOPE`")
	flags.Float64Var(&a.Thin, "thin", a.Thin, "leave out up to this `SHARE` of each crop's points")
	flags.Float64Var(&a.Noise, "noise", a.Noise, "move each point by noise of up to this many `VOXELS`")
	flags.Float64Var(&a.HideReturns, "hide-returns", a.HideReturns, "hide the return numbers of this `SHARE` of the crops")
	return cmd
}

func (f *trainFlags) check(cmd *cobra.Command) (err error) {
	f.Metadata.Features, f.Checkpoint = strings.Split(f.features, ","), filepath.Join(f.out, checkpointFile)
	if len(f.validate) > 0 && !cmd.Flags().Changed("holdout") {
		f.Holdout = 0
	}
	switch {
	case f.precision != "" && f.precision != "f32":
		return fmt.Errorf("--precision %s: training is in f32", f.precision)
	case f.classes != "":
		f.Metadata.Classes, err = segment.ParseClasses(f.classes)
	}
	f.force = f.force || f.Resume // the model there is the run's own, or one that it was started to replace
	return cmp.Or(err, f.readFlags.check(cmd), f.Check(), f.folderFlags.check(""))
}

// readAll reads clouds for as long as they fit in memory together.
func (f *trainFlags) readAll(cmd *cobra.Command, args []string) (clouds []*cloud.Cloud, _ error) {
	paths, err := expand(args)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		c, err := f.read(cmd, path, f.threads, f.room())
		if err != nil {
			return nil, err
		}
		warn(cmd, path, c.Source.Notes)
		clouds = append(clouds, c)
		f.held += c.Bytes()
	}
	return clouds, nil
}

func (f *trainFlags) room() int64 { return sysmem.Room(f.maxMemory.limit(), f.held) }

func (f *trainFlags) run(cmd *cobra.Command, args []string) error {
	if err := f.check(cmd); err != nil {
		return err
	}
	defer sysmem.Enforce(f.maxMemory.limit())()
	clouds, err := f.readAll(cmd, args)
	if err == nil {
		f.Validation, err = f.readAll(cmd, f.validate)
	}
	if err == nil {
		err = os.MkdirAll(f.out, 0o777)
	}
	if err != nil {
		return failed(err)
	}
	f.MaxMemory = f.room()
	f.Note = func(text string) { note(cmd, "warning: %s", text) }
	start := time.Now()
	var history *segment.History
	if err := onDevice(cmd, f.backend, f.open, func(d *tensor.Device) (err error) {
		history, err = f.train(cmd, d, clouds)
		return err
	}); err != nil {
		_ = os.Remove(f.out) // only if it is empty
		return err
	}
	report := trainReport{Out: f.out, Steps: f.Steps, Voxels: history.Voxels, Seconds: time.Since(start).Seconds(), Loss: recentLoss(history)}
	if n := len(history.Validations); n > 0 {
		report.Validation = &history.Validations[n-1]
	}
	if f.json {
		return printJSON(cmd, report)
	}
	return printTable(cmd, func(w io.Writer) {
		fmt.Fprintf(w, "trained\t%d steps on %d voxels, in %.0f s\nloss\t%.4f\n", report.Steps, report.Voxels, report.Seconds, report.Loss)
		if v := report.Validation; v != nil {
			fmt.Fprintf(w, "validation\taccuracy %.4f, mean IoU %.4f\n", v.Accuracy, v.MeanIoU)
		}
		fmt.Fprintf(w, "model\t%s\ncurves\t%s\n", f.out, filepath.Join(f.out, curvesFile))
	})
}

func (f *trainFlags) train(cmd *cobra.Command, d *tensor.Device, clouds []*cloud.Cloud) (history *segment.History, err error) {
	stepped := false
	err = withProgress(cmd, "training", f.Steps, func(show func(int, string)) error {
		f.Progress = func(h *segment.History) {
			stepped = true
			status := fmt.Sprintf("loss %.3f", recentLoss(h))
			if n := len(h.Validations); n > 0 {
				status += fmt.Sprintf(", mean IoU %.3f", h.Validations[n-1].MeanIoU)
			}
			show(len(h.Losses), status)
		}
		a, h, err := segment.Train(cmd.Context(), d, clouds, f.Options)
		if history = h; err == nil {
			_, err = a.Save(f.out) // its warning is about other runtimes, and export gives it
		}
		return err
	})
	switch {
	case err == nil:
		return history, failed(writeCurves(filepath.Join(f.out, curvesFile), history))
	case errors.Is(err, context.Canceled) && stepped:
		return nil, failure{errors.New("interrupted: the same command with --resume goes on from here")}
	case errors.Is(err, tensor.ErrNoMemory) && stepped:
		f.Resume = true // in case the CPU takes over from a card
	}
	return nil, usageOrFailed(err)
}

// recentLoss is the mean over the last steps, since one batch says little.
func recentLoss(h *segment.History) (mean float64) {
	recent := h.Losses[max(len(h.Losses)-50, 0):]
	for _, loss := range recent {
		mean += float64(loss) / float64(len(recent))
	}
	return mean
}
