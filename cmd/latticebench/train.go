package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/internal/sysmem"
	"github.com/golattice/go-lattice/store"
	"github.com/golattice/go-lattice/tensor"
	"github.com/golattice/go-lattice/train/segment"
)

const (
	checkpointFile = "checkpoint.safetensors"
	curvesFile     = "curves.png"
)

type trainFlags struct {
	deviceFlags
	surveyFlags
	segment.Options
	folderFlags
	classes, features string
	model             string
	slices            int
	validate          []string
	maxMemory         memoryFlag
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
		Use:   "train CLOUD|TABLE... --out DIR",
		Short: "Train a segmentation model on labelled clouds",
		Example: "  latticebench train tiles/ --classes 'other=*:1,ground=2,building=6' --out my-model\n" +
			"  latticebench train surveys.tsv --model aerial --out my-model",
		Args: cobra.MinimumNArgs(1),
		RunE: f.run,
	}
	f.deviceFlags.register(cmd)
	f.surveyFlags.register(cmd)
	f.maxMemory.register(cmd)
	f.folderFlags.register(cmd, "the `FOLDER` for the model, its checkpoint and its curves")
	flags, a := cmd.Flags(), &f.Augmentation
	flags.Lookup("precision").Usage = "`TYPE` that convolutions multiply in: f32, tf32, f16 or bf16; the weights stay in f32 (default f32)"
	flags.StringVar(&f.model, "model", "", "start from the weights and settings of aerial, or of the model in `FOLDER`, with gentler defaults")
	flags.StringVar(&f.classes, "classes", "", classesHelp+" (default: those of --model, else one for each label)")
	flags.StringVar(&f.features, "features", strings.Join(f.Metadata.Features, ","), "`LIST` of input channels")
	flags.Float64Var(&f.Metadata.VoxelSize, "voxel", f.Metadata.VoxelSize, "voxel `SIZE`, in metres")
	flags.IntVar(&f.slices, "slices", 1, "cut each voxel into `N` flat slices, which get classes of their own")
	flags.IntSliceVar(&f.Channels, "channels", f.Channels, "`LIST` of the channels at each level of the U-Net, finest first")
	flags.IntVar(&f.Steps, "steps", f.Steps, "train for `N` steps")
	flags.Uint64Var(&f.Seed, "seed", 0, "`N` chooses the first weights and the crops")
	flags.BoolVar(&f.Resume, "resume", false, "go on from the checkpoint in the folder")
	flags.IntVar(&f.CheckpointEvery, "checkpoint-every", f.CheckpointEvery, "write a checkpoint every `N` steps")
	flags.IntVar(&f.Batch, "batch", f.Batch, "`N` crops in each step")
	flags.Float64Var(&f.Crop, "crop", 0, "the `SIDE` of a crop, in metres (default: what holds about 8,000 points)")
	flags.Float64Var(&f.LearningRate, "learning-rate", f.LearningRate, "the peak `RATE`")
	flags.Float64Var(&f.WeightDecay, "weight-decay", f.WeightDecay, "AdamW's weight `DECAY`")
	flags.Float64Var(&f.Settle, "settle", 0, "use batch norm's stored statistics for this `SHARE` of the steps, at the end")
	flags.Float64Var(&f.Balance, "balance", f.Balance, "weight each class by its rarity to this `POWER`")
	flags.StringArrayVar(&f.validate, "validate", nil, "score on this `CLOUD`, folder or table, and do not train on it; it can be given several times")
	flags.Float64Var(&f.Holdout, "holdout", f.Holdout, "without --validate, hold back this `SHARE` of the clouds to score on, or of each cloud if there are few")
	flags.BoolVar(&a.Turn, "turn", a.Turn, "rotate and mirror each crop")
	flags.Float64Var(&a.Scale, "scale", a.Scale, "scale each crop by up to this `SHARE`")
	flags.Float64Var(&a.Stretch, "stretch", a.Stretch, "make each crop taller by up to this `SHARE`")
	flags.Float64Var(&a.Tilt, "tilt", a.Tilt, "tilt each crop by up to this `SLOPE`")
	flags.Float64Var(&a.Thin, "thin", a.Thin, "leave out up to this `SHARE` of each crop's points")
	flags.Float64Var(&a.Noise, "noise", a.Noise, "move each point by noise of up to this many `VOXELS`")
	flags.Float64Var(&a.HideReturns, "hide-returns", a.HideReturns, "hide the return numbers of this `SHARE` of the crops")
	flags.Float64Var(&a.Bend, "bend", a.Bend, "lay each crop over hills of up to this `SLOPE`")
	flags.Float64Var(&a.Flaws, "flaws", a.Flaws, "give this `SHARE` of the crops stray low points, and as many flight lines that disagree")
	flags.Float64Var(&f.Simulate, "simulate", 0, "take this `SHARE` of the crops from simulated airborne surveys")
	return cmd
}

func (f *trainFlags) check(cmd *cobra.Command) (err error) {
	if f.slices < 1 {
		return fmt.Errorf("--slices %d: it must be positive", f.slices)
	}
	if f.slices > 1 {
		f.Metadata.VoxelShape = []float64{1, 1, 1 / float64(f.slices)}
	}
	f.Metadata.Features, f.Checkpoint = strings.Split(f.features, ","), store.Join(f.out, checkpointFile)
	if f.model != "" {
		if err := f.fineTune(cmd); err != nil {
			return err
		}
	}
	if len(f.validate) > 0 && !cmd.Flags().Changed("holdout") {
		f.Holdout = 0
	}
	if f.Precision = precisions[f.precision]; f.precision != "" && (f.Precision == 0 || f.Precision == tensor.Int8) {
		return fmt.Errorf("--precision %s: training is in f32, tf32, f16 or bf16", f.precision)
	}
	if f.classes != "" {
		f.Metadata.Classes, err = segment.ParseClasses(f.classes)
	}
	f.force = f.force || f.Resume // the model there is the run's own, or one that it was started to replace
	return cmp.Or(err, f.readFlags.check(cmd), f.Check(), f.folderFlags.check(cmd, f.model))
}

func (f *trainFlags) run(cmd *cobra.Command, args []string) error {
	if err := f.check(cmd); err != nil {
		return err
	}
	defer sysmem.Enforce(f.maxMemory.limit())()
	surveys, err := f.chosen(cmd, args, f.threads)
	if err != nil {
		return err
	}
	surveys, err = f.withValidation(cmd, surveys)
	if err == nil {
		err = storeOf(cmd).MakeFolder(cmd.Context(), f.out)
	}
	if err != nil {
		return failed(err)
	}
	f.MaxMemory = sysmem.Room(f.maxMemory.limit(), 0)
	f.Note = func(text string) { note(cmd, "warning: %s", text) }
	start := time.Now()
	var history *segment.History
	if err := f.withCheckpoint(cmd, func(send func() error) error {
		return onDevice(cmd, f.backend, f.open, func(d *tensor.Device) (err error) {
			history, err = f.train(cmd, d, surveys, send)
			return err
		})
	}); err != nil {
		if isLocal(f.out) {
			_ = os.Remove(f.out) // only if it is empty
		}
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
		fmt.Fprintf(w, "model\t%s\ncurves\t%s\n", f.out, store.Join(f.out, curvesFile))
	})
}

func (f *trainFlags) train(cmd *cobra.Command, d *tensor.Device, surveys []segment.Survey, sendCheckpoint func() error) (history *segment.History, err error) {
	if f.model != "" {
		if f.From, err = loadModel(cmd, d, f.model); err != nil {
			return nil, failed(err)
		}
	}
	stepped := false
	err = withProgress(cmd, "training", f.Steps, func(show func(int, string)) error {
		f.Progress = func(h *segment.History) {
			stepped = true
			if err := sendCheckpoint(); err != nil {
				note(cmd, "warning: %v", err) // the next may get through
			}
			status := fmt.Sprintf("loss %.3f", recentLoss(h))
			if n := len(h.Validations); n > 0 {
				status += fmt.Sprintf(", mean IoU %.3f", h.Validations[n-1].MeanIoU)
			}
			show(len(h.Losses), status)
		}
		a, h, err := segment.TrainSurveys(cmd.Context(), d, surveys, f.Options)
		if errSend := sendCheckpoint(); errSend != nil {
			return errSend
		}
		if history = h; err == nil {
			_, err = saveModel(cmd, a, f.out) // its warning is about other runtimes, and export gives it
		}
		return err
	})
	switch {
	case err == nil:
		return history, failed(writeCurves(cmd, store.Join(f.out, curvesFile), history))
	case errors.Is(err, context.Canceled) && stepped:
		return nil, failure{errors.New("interrupted: the same command with --resume goes on from here")}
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
