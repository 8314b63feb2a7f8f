// Package segment trains a model to give each point of a cloud a class, and scores one.
//
// Labels come from the attribute "classification". A run is the same, bit for bit, for the same
// options, clouds, back end and instruction set, whether or not it was interrupted.
package segment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/tensor"
	"github.com/golattice/go-lattice/train"
)

const (
	clipNorm    = 5
	validations = 10 // in a run
)

// History is how a run has gone.
type History struct {
	// Losses has one for each step so far.
	Losses      []float32    `json:"losses"`
	Validations []Validation `json:"validations"`
	// Voxels counts those that have been trained on.
	Voxels int64 `json:"voxels"`
}

// Validation is a score on the points that are not trained on.
type Validation struct {
	Step     int     `json:"step"`
	Accuracy float64 `json:"accuracy"`
	MeanIoU  float64 `json:"miou"`
	// IoU goes by the names of the classes that have one.
	IoU map[string]float64 `json:"iou"`
}

// run is a call of Train.
type run struct {
	Options
	device      *tensor.Device
	data        *dataset
	identity    identity
	wholeClouds bool // may be held out
	trainer     *train.Trainer
	history     History
	batch       batch
	memory      memory
}

// Train trains a model on d. A step whose loss is not finite ends it with a train.ErrNotFinite, and
// leaves the last checkpoint as it is.
func Train(ctx context.Context, d *tensor.Device, clouds []*cloud.Cloud, o Options) (*artifact.Artifact, *History, error) {
	var surveys []Survey
	for _, c := range clouds {
		surveys = append(surveys, inMemory(c, false))
	}
	return TrainSurveys(ctx, d, surveys, o)
}

func inMemory(c *cloud.Cloud, heldOut bool) Survey {
	s := Survey{Chunks: c.Chunks(), HeldOut: heldOut}
	if c != nil {
		s.Name = c.Source.Path
	}
	return s
}

// TrainSurveys is [Train] for clouds with codes of their own, or that do not fit in memory together. It
// reads them one at a time into a temporary file, and cuts crops from that.
func TrainSurveys(ctx context.Context, d *tensor.Device, surveys []Survey, o Options) (*artifact.Artifact, *History, error) {
	r := &run{Options: o, device: d, wholeClouds: true, data: &dataset{}}
	defer func() { r.data.disk.Close() }()
	for _, c := range o.Validation {
		surveys = append(slices.Clip(surveys), inMemory(c, true))
	}
	if err := r.start(ctx, surveys); err != nil {
		return nil, nil, err
	}
	weights := r.data.classWeights(r.Balance)
	for r.trainer.Steps() < r.Steps {
		err := cmp.Or(r.validateIfDue(ctx), ctx.Err())
		if err == nil {
			err = r.step(ctx, weights)
		}
		switch {
		case errors.Is(err, tensor.ErrFaulty): // the card's weights may be spoilt, and must not replace a checkpoint
			return nil, nil, err
		case err != nil && ctx.Err() != nil, errors.Is(err, tensor.ErrNoMemory):
			return nil, nil, cmp.Or(r.save(), err)
		case errors.Is(err, train.ErrNotFinite):
			return nil, nil, fmt.Errorf("%w; lower the learning rate, or divide the features that are large", err)
		case err != nil:
			return nil, nil, err
		}
	}
	errScore := r.validateIfDue(ctx)
	if errors.Is(errScore, tensor.ErrFaulty) {
		return nil, nil, errScore
	}
	if err := cmp.Or(errScore, r.save()); err != nil {
		return nil, nil, err
	}
	a, err := r.artifact()
	return a, &r.history, err
}

func (r *run) start(ctx context.Context, surveys []Survey) error {
	if err := r.Check(); err != nil {
		return err
	}
	old, err := r.readCheckpoint()
	if err != nil {
		return err
	}
	if err := r.complete(ctx, surveys); err != nil {
		return err
	}
	r.data = newDataset(&r.Options)
	if err := r.data.fill(ctx, surveys, &r.Options, !r.wholeClouds); err != nil {
		return err
	}
	r.identity = r.data.digests.identity()
	if err := r.buildWithin(); err != nil {
		return err
	}
	// This checks that the network fits the features and the classes.
	if _, err := model.Compile(&artifact.Artifact{Graph: r.Network, Metadata: r.Metadata}); err != nil {
		return err
	}
	r.trainer, err = train.New(r.Network, train.Config{
		Optimizer: train.AdamW{WeightDecay: r.WeightDecay, Beta2: 0.99}, Schedule: train.OneCycle(r.LearningRate, r.Steps), ClipNorm: clipNorm,
		Precision: r.Precision,
		Settled:   func(step int) bool { return float64(r.Steps-step) <= r.Settle*float64(r.Steps) },
	})
	if err == nil && old != nil {
		err = r.restore(old)
	}
	for _, text := range r.data.notes {
		if err == nil && r.Note != nil {
			r.Note(text)
		}
	}
	return err
}

func (r *run) step(ctx context.Context, weights []float64) error {
	done := r.trainer.Steps()
	if err := r.batch.cut(r.data, &r.Options, done, r.device.Threads()); err != nil {
		return err
	}
	x, rows, err := r.batch.voxelize(r.device)
	defer x.FreeCells()
	defer x.Free()
	defer rows.Free()
	if err != nil {
		return err
	}
	if err := r.memory.admit(len(r.batch.labels), x.Len()); err != nil {
		return err
	}
	// A checkpoint waits until its weights have given a finite loss, so it is never a bad one.
	loss := checked{train.CrossEntropy{Labels: r.batch.labels, RowsOnDevice: rows, Weights: weights, Sets: r.data.legend.sets, Emphasis: r.batch.emphasis}, func() error {
		if done > 0 && done%r.CheckpointEvery == 0 {
			return r.save()
		}
		return nil
	}}
	value, err := r.trainer.Step(ctx, loss, x)
	if err != nil {
		return err
	}
	r.history.Losses, r.history.Voxels = append(r.history.Losses, float32(value)), r.history.Voxels+int64(x.Len())
	if r.Progress != nil {
		r.Progress(&r.history)
	}
	return nil
}

func (r *run) artifact() (*artifact.Artifact, error) {
	g, err := r.trainer.Graph()
	if err != nil {
		return nil, err
	}
	return &artifact.Artifact{Graph: g, Metadata: r.Metadata}, nil
}

// validateIfDue scores the model after each tenth of the steps, once.
func (r *run) validateIfDue(ctx context.Context) error {
	step, past := r.trainer.Steps(), r.history.Validations
	due := step > 0 && step*validations/r.Steps > (step-1)*validations/r.Steps
	if !due || len(r.data.validation) == 0 || len(past) > 0 && past[len(past)-1].Step == step {
		return nil
	}
	a, err := r.artifact()
	if err != nil {
		return err
	}
	m, err := model.Compile(a, model.WithMaxMemory(r.memory.forSteps))
	if err != nil {
		return err
	}
	r.trim()
	defer r.trim()
	var s Score
	for i, survey := range r.data.validation {
		own, err := scoreOf(ctx, m, survey, nil)
		if err == nil {
			err = s.Merge(own)
		}
		if err != nil {
			return survey.blame(err, "validation", i)
		}
	}
	if s.Points() > 0 {
		r.history.Validations = append(r.history.Validations, Validation{step, s.Accuracy(), s.MeanIoU(), s.IoUByName()})
	}
	return nil
}
