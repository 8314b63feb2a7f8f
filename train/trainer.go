package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/tensor"
)

// ErrNotFinite marks a step whose loss or gradient is NaN or infinite. Such a step changes
// nothing. Test for it with [errors.Is].
var ErrNotFinite = errors.New("not finite")

// Config says how a [Trainer] updates weights.
type Config struct {
	// Optimizer is AdamW{} if it is left out.
	Optimizer Optimizer
	// Schedule is a constant 0.001 if it is left out.
	Schedule Schedule
	// ClipNorm, unless it is 0, scales down a gradient whose norm over all weights is greater.
	ClipNorm float64
	// Frozen, if it is set, picks by name the weights that stay as they are. A batch norm whose
	// mean is frozen normalizes by its stored statistics.
	Frozen func(name string) bool
	// Settled, if it is set, says whether a step, from 0, normalizes by the stored statistics as a run does, and leaves
	// them as they are. Where batches differ much, the weights need some such steps at the end.
	Settled func(step int) bool
	// Precision, if it is BFloat16 or Float16, is what convolutions multiply in. The weights, all sums and the
	// other layers stay float32. With Float16 a step may evaluate its loss several times, to find a scale at
	// which the gradients do not overflow.
	Precision tensor.DType
}

// Trainer holds its own copy of a graph's weights, and updates it step by step. The graph, and
// the module that it was traced from, do not change. It is not safe for concurrent use.
type Trainer struct {
	config    Config
	program   *program
	states    []state // for each weight
	updater   updater
	steps     int
	lossScale float64 // of the last step
}

// updater is [onHost] or [onCard].
type updater interface {
	// changed says that the states have been overwritten.
	changed()
	// send brings the device up to date, and fetch the states.
	send() error
	fetch() error
	// norm returns that of all the gradients, or NaN if a batch's variance is beyond float32.
	norm(r *pass) (float64, error)
	// update follows norm. It also folds each batch norm's statistics into its running ones.
	update(r *pass, rule backend.Rule) error
}

// state is a weight on the host.
type state struct {
	*weight
	values  []float32
	moments [][]float32
}

func (s *state) decays() bool { return len(s.current.Type().Shape) > 1 }

// upload gives the device a copy of the values, unless they are frozen.
func (s *state) upload() error {
	if s.frozen {
		return nil
	}
	fresh, err := op.Upload(s.current.Type(), s.values)
	if err != nil {
		return err
	}
	if s.current != s.traced {
		s.current.Free()
	}
	s.current = fresh
	return nil
}

// New returns a trainer for a float32 graph, on the graph's device.
func New(g *graph.Graph, c Config) (*Trainer, error) {
	if c.Optimizer == nil {
		c.Optimizer = AdamW{}
	}
	if c.Schedule == nil {
		c.Schedule = func(int) float64 { return 1e-3 }
	}
	p, err := newProgram(g, c.Frozen)
	if err := cmp.Or(err, c.Optimizer.check()); err != nil {
		return nil, err
	}
	if !(c.ClipNorm >= 0) {
		return nil, fault.New(fault.ErrArgument, "the norm to clip at is %g, and must not be negative", c.ClipNorm)
	}
	if p.half, err = halfOf(c.Precision); err != nil {
		return nil, err
	}
	t := &Trainer{config: c, program: p, states: make([]state, len(p.weights))}
	for i, w := range p.weights {
		s := state{weight: w}
		if err := op.Expect(w.current, "weight "+w.name, backend.Float32); err != nil {
			return nil, err
		}
		if s.values, err = op.Download[float32](w.current); err != nil {
			return nil, err
		}
		for w.learnt() && len(s.moments) < c.Optimizer.moments() {
			s.moments = append(s.moments, make([]float32, len(s.values)))
		}
		t.states[i] = s
	}
	device := p.graph.Device()
	if card := device.Learner(); card != nil {
		t.updater = &onCard{card: card, states: t.states, moments: make([][]*op.Value, len(t.states))}
	} else {
		t.updater = &onHost{threads: device.Backend().Info().Threads, states: t.states, gradients: make([][]float32, len(t.states))}
	}
	return t, nil
}

// Steps returns the number of steps that have been taken.
func (t *Trainer) Steps() int { return t.steps }

// Step updates the weights once, and returns the loss from before that. After an error the
// trainer is as it was, unless that is a tensor.ErrFaulty.
func (t *Trainer) Step(ctx context.Context, loss Loss, inputs ...graph.Value) (float64, error) {
	device := t.program.graph.Device()
	defer device.Hold().Release() // in case it is closed meanwhile
	if err := device.Check(); err != nil {
		return 0, err
	}
	rate := t.config.Schedule(t.steps)
	if !(rate >= 0 && rate <= math.MaxFloat32) {
		return 0, fault.New(fault.ErrArgument, "the learning rate of step %d is %g", t.steps+1, rate)
	}
	if err := t.updater.send(); err != nil {
		return 0, err
	}
	t.program.settled = t.config.Settled != nil && t.config.Settled(t.steps)
	for lossScale := t.nextLossScale(); ; lossScale /= 2 {
		value, err := t.attempt(ctx, loss, inputs, rate, lossScale)
		if overflowed := errors.Is(err, ErrNotFinite) && math.Abs(value) <= math.MaxFloat32; !overflowed || lossScale <= 1 {
			return value, err
		}
	}
}

// attempt is a step with one scale for its loss.
func (t *Trainer) attempt(ctx context.Context, loss Loss, inputs []graph.Value, rate, lossScale float64) (float64, error) {
	r, err := t.program.run(ctx, loss, lossScale, inputs, false)
	if err != nil {
		return 0, err
	}
	defer r.freeStatistics()
	defer r.freeGradients()
	norm, err := t.updater.norm(r)
	if err != nil {
		return 0, err
	}
	if norm /= lossScale; !(math.Abs(r.loss)+norm <= math.MaxFloat32) {
		return r.loss, fmt.Errorf("step %d is %w: the loss is %g, and the gradient's norm %g", t.steps+1, ErrNotFinite, r.loss, norm)
	}
	clip := 1.0
	if limit := t.config.ClipNorm; limit > 0 && norm > limit {
		clip = limit / norm
	}
	var rule backend.Rule
	t.config.Optimizer.update(update{t.steps + 1, rate, &rule})
	rule.Scale = float32(clip / lossScale)
	if err := t.updater.update(r, rule); err != nil {
		return 0, err
	}
	t.steps, t.lossScale = t.steps+1, lossScale
	return r.loss, nil
}

// fetch brings the states up to date.
func (t *Trainer) fetch() error {
	defer t.program.graph.Device().Hold().Release()
	return t.updater.fetch()
}

// Graph returns the graph with a copy of the weights as they are now, to compile or to save.
func (t *Trainer) Graph() (*graph.Graph, error) {
	if err := t.fetch(); err != nil {
		return nil, err
	}
	replaced := map[*op.Value]*op.Value{}
	for _, s := range t.states {
		v, err := op.Upload(s.current.Type(), s.values)
		if replaced[s.traced] = v; err != nil {
			return nil, err
		}
	}
	g, err := ir.WithConstants(t.program.source, replaced)
	if err != nil {
		return nil, err
	}
	return (*graph.Graph)(ir.Wrap(g)), nil
}
