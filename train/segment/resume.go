package segment

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"slices"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/tensor"
	"github.com/golattice/go-lattice/train"
)

// ErrCheckpoint marks a checkpoint that a run can neither go on from nor replace. Test for it with
// [errors.Is].
var ErrCheckpoint = errors.New("wrong checkpoint")

// saved is what a checkpoint holds beside the trainer.
type saved[Settings any] struct {
	Settings Settings `json:"settings"`
	identity
	// WholeClouds is set if the run holds out whole clouds when it has enough.
	WholeClouds bool    `json:"whole_clouds"`
	History     History `json:"history"`
}

type oldRun = saved[map[string]json.RawMessage]

func (r *run) save() error {
	if r.Checkpoint == "" || r.trainer.Steps() == 0 {
		return nil
	}
	return r.trainer.Save(r.Checkpoint, saved[Options]{r.Options, r.identity, r.wholeClouds, r.history})
}

// readCheckpoint returns the run to go on from, or nil to start afresh.
func (r *run) readCheckpoint() (*oldRun, error) {
	var old oldRun
	steps, err := 0, fs.ErrNotExist
	if r.Checkpoint != "" {
		steps, err = train.Inspect(r.Checkpoint, &old)
	}
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case missing && r.Resume:
		return nil, fmt.Errorf("%w: there is none to go on from at %q; to start afresh, leave out Options.Resume", ErrCheckpoint, r.Checkpoint)
	case missing:
		return nil, nil
	case err != nil:
		return nil, err
	case r.Resume:
		return &old, r.adopt(&old)
	case string(old.Settings["steps"]) != fmt.Sprint(steps):
		return nil, fmt.Errorf("%w: %s is of a run that stopped after step %d; go on with Options.Resume, or delete it", ErrCheckpoint, r.Checkpoint, steps)
	}
	return nil, nil
}

// adopt takes from the old run what the options leave open, so that a default cannot change halfway.
func (r *run) adopt(old *oldRun) (err error) {
	var m artifact.Metadata
	if err := json.Unmarshal(old.Settings["metadata"], &m); err != nil {
		return fmt.Errorf("%w: %s is not of a run of package segment", ErrCheckpoint, r.Checkpoint)
	}
	if m.Unit == "" {
		upgrade(&m)
	}
	if r.wholeClouds = old.WholeClouds; r.Crop == 0 {
		_ = json.Unmarshal(old.Settings["crop"], &r.Crop) // the settings are compared later
	}
	own := &r.Metadata
	own.Unit = cmp.Or(own.Unit, m.Unit)
	if own.Origin == nil && !own.FromMinimum {
		own.Origin, own.FromMinimum = m.Origin, m.FromMinimum
	}
	if len(own.Classes) == 0 {
		own.Classes = m.Classes
	}
	old.Settings["metadata"], err = json.Marshal(m)
	return err
}

// upgrade writes out what a checkpoint that records no unit was trained with.
func upgrade(m *artifact.Metadata) {
	m.Unit = artifact.CloudUnit
	m.FromMinimum = channels.ReadsCoordinates(m.Features)
	m.ExactCells = true
	for i, c := range m.Classes {
		if len(c.ReadFrom) == 1 && c.WriteAs == i && c.Name == classOf(c.ReadFrom[0]).Name {
			m.Classes[i] = classOf(c.ReadFrom[0]) // it was renumbered for a label above 255
		}
	}
}

func (r *run) restore(old *oldRun) error {
	if err := r.sameSettings(old.Settings); err != nil {
		return err
	}
	if old.Data != r.identity.Data || old.Inputs != "" && old.Inputs != r.identity.Inputs {
		return fmt.Errorf("%w: %s is of a run on other clouds, or on these in another order or other units", ErrCheckpoint, r.Checkpoint)
	}
	r.history = old.History
	err := r.trainer.Restore(r.Checkpoint)
	if errors.Is(err, tensor.ErrDType) { // the trainer keeps the precision
		return fmt.Errorf("%w: %s", ErrCheckpoint, err.Error())
	}
	return err
}

// sameSettings goes by the checkpoint's keys, so that one from before an option was added still fits.
func (r *run) sameSettings(old map[string]json.RawMessage) error {
	var now map[string]json.RawMessage
	encoded, err := json.Marshal(r.Options)
	if err = errors.Join(err, json.Unmarshal(encoded, &now)); err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(old)) {
		if string(old[key]) != string(now[key]) {
			return fmt.Errorf("%w: %s is of a run with %s %s, not %s", ErrCheckpoint, r.Checkpoint, key, old[key], now[key])
		}
	}
	return nil
}

// checked is a loss that calls a function whenever its value is finite.
type checked struct {
	train.Loss
	ifFinite func() error
}

func (c checked) Evaluate(outputs []graph.Value) (float64, []*tensor.Tensor, error) {
	loss, gradients, err := c.Loss.Evaluate(outputs)
	if err == nil && math.Abs(loss) <= math.MaxFloat32 {
		err = c.ifFinite()
	}
	return loss, gradients, err
}
