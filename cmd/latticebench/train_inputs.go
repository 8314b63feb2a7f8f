package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/spf13/cobra"

	"github.com/golattice/go-lattice/store"
	"github.com/golattice/go-lattice/tensor"
	"github.com/golattice/go-lattice/train/segment"
)

// fineTune takes what the flags leave open from the model, and from the defaults for fine-tuning.
func (f *trainFlags) fineTune(cmd *cobra.Command) error {
	changed := cmd.Flags().Changed
	if changed("channels") || changed("slices") {
		return errors.New("--channels and --slices describe a new network, and --model has its own")
	}
	d, err := tensor.Open("cpu")
	if err != nil {
		return failed(err)
	}
	defer func() { _ = d.Close() }() // only the settings are wanted
	from, err := loadModel(cmd, d, f.model)
	if err != nil {
		return failed(err)
	}
	if from.Metadata.Detector != nil {
		return fmt.Errorf("--model %s is a detector, and train is for models that classify points", f.model)
	}
	own, given := segment.FineTuning(from), f.Metadata
	gentle := own.Augmentation
	if f.Metadata = own.Metadata; changed("voxel") {
		f.Metadata.VoxelSize = given.VoxelSize
	}
	if changed("features") {
		f.Metadata.Features = given.Features
	}
	if f.Metadata.VoxelSize == 0 || f.Metadata.Features == nil {
		return fmt.Errorf("--model %s does not record how it was fed: give --voxel and --features", f.model)
	}
	for name, value := range map[string]float64{
		"learning-rate": own.LearningRate, "weight-decay": own.WeightDecay, "balance": own.Balance, "settle": own.Settle,
		"scale": gentle.Scale, "stretch": gentle.Stretch, "tilt": gentle.Tilt, "thin": gentle.Thin, "hide-returns": gentle.HideReturns,
	} {
		if !changed(name) {
			err = cmp.Or(err, cmd.Flags().Set(name, fmt.Sprint(value)))
		}
	}
	return err
}

// withValidation marks the surveys that --validate names, and adds those that are not among them.
func (f *trainFlags) withValidation(cmd *cobra.Command, surveys []segment.Survey) ([]segment.Survey, error) {
	held, err := f.surveys(cmd, f.validate, f.threads)
	for _, h := range held {
		h.HeldOut = true
		i := slices.IndexFunc(surveys, func(s segment.Survey) bool { return sameFile(s.Name, h.Name) })
		if i < 0 {
			surveys = append(surveys, h)
			continue
		}
		if h.Codes == nil {
			h.Codes = surveys[i].Codes
		}
		others := slices.Delete(slices.Clone(surveys), i, i+1)
		if slices.ContainsFunc(others, func(s segment.Survey) bool { return !s.HeldOut }) {
			surveys[i] = h
			continue
		}
		note(cmd, "warning: %s is all that is left to train on, so its validation score is too high", h.Name)
		surveys = append(surveys, h)
	}
	return surveys, err
}

// withCheckpoint keeps that of a bucket in a mirror while work runs. The function that work gets copies it back, if
// training has written it since the last call. From then on the run resumes, in case the CPU takes over from a card.
func (f *trainFlags) withCheckpoint(cmd *cobra.Command, work func(send func() error) error) error {
	name := f.Checkpoint
	return withMirror(cmd, func(m *mirror) (err error) {
		if f.Checkpoint, err = m.fetch(name, nothing); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return failed(err)
		}
		ctx := context.WithoutCancel(cmd.Context()) // an interrupt is when it matters
		seen, _ := store.Files{}.Stat(ctx, f.Checkpoint)
		return work(func() error {
			now, _ := store.Files{}.Stat(ctx, f.Checkpoint)
			if now == seen {
				return nil
			}
			seen, f.Resume = now, true
			return m.send(ctx, name)
		})
	})
}
