package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/op/norm"
	"github.com/golattice/go-lattice/internal/parallel"
)

// ErrNotFinite marks a step whose loss or gradient is NaN or infinite. Such a step changes
// nothing. Test for it with [errors.Is].
var ErrNotFinite = errors.New("not finite")

// normMomentum is the share of each batch in the running statistics of a batch norm.
const normMomentum = 0.1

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
}

// Trainer holds its own copy of a graph's weights, and updates it step by step. The graph, and
// the module that it was traced from, do not change. It is not safe for concurrent use.
type Trainer struct {
	config  Config
	program *program
	states  []state // for each weight
	steps   int
	stale   bool // the device lacks the latest values
}

// state is a weight on the host.
type state struct {
	*weight
	values, gradient []float32
	moments          [][]float32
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
	return t, nil
}

// Steps returns the number of steps that have been taken.
func (t *Trainer) Steps() int { return t.steps }

// Step updates the weights once, and returns the loss from before that. After an error the
// trainer is as it was.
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
	if err := t.upload(); err != nil {
		return 0, err
	}
	t.program.settled = t.config.Settled != nil && t.config.Settled(t.steps)
	r, err := t.program.run(ctx, loss, inputs, false)
	if err != nil {
		return 0, err
	}
	defer r.freeGradients()
	norm, err := t.download(r)
	if err != nil {
		return 0, err
	}
	if !(math.Abs(r.loss)+norm <= math.MaxFloat32) || !r.statisticsFinite() {
		return r.loss, fmt.Errorf("step %d is %w: the loss is %g, and the gradient's norm %g", t.steps+1, ErrNotFinite, r.loss, norm)
	}
	scale := 1.0
	if limit := t.config.ClipNorm; limit > 0 && norm > limit {
		scale = limit / norm
	}
	t.steps, t.stale = t.steps+1, true
	t.eachState(func(_ int, s *state) {
		if r.ofWeights[s.weight] != nil {
			t.config.Optimizer.update(update{s.values, s.gradient, s.moments, float32(scale), rate, t.steps, len(s.current.Type().Shape) > 1})
		}
	})
	t.average(r)
	return r.loss, nil
}

func (t *Trainer) eachState(do func(int, *state)) {
	parallel.For(t.program.graph.Device().Backend().Info().Threads, len(t.states), func(_, i int) { do(i, &t.states[i]) })
}

// upload brings the device up to date.
func (t *Trainer) upload() error {
	for i := 0; t.stale && i < len(t.states); i++ {
		if s := t.states[i]; !s.frozen {
			fresh, err := op.Upload(s.current.Type(), s.values)
			if err != nil {
				return err
			}
			if s.current != s.traced {
				s.current.Free()
			}
			s.current = fresh
		}
	}
	t.stale = false
	return nil
}

// download fetches the gradients, and returns their norm.
func (t *Trainer) download(r *pass) (float64, error) {
	errs, squares := make([]error, len(t.states)), make([]float64, len(t.states))
	t.eachState(func(i int, s *state) {
		g := r.ofWeights[s.weight]
		if g == nil {
			return
		}
		s.gradient = slices.Grow(s.gradient[:0], len(s.values))[:len(s.values)]
		errs[i] = g.Type().Device.Backend().Download(hostmem.As[byte](s.gradient), g.Data())
		sum := 0.0
		for _, v := range s.gradient {
			sum += float64(v) * float64(v)
		}
		squares[i] = sum
	})
	total := 0.0
	for _, sum := range squares {
		total += sum
	}
	return math.Sqrt(total), cmp.Or(errs...)
}

func (r *pass) statisticsFinite() bool {
	return !slices.ContainsFunc(r.ops, func(o op.Op) bool {
		live, ok := o.(*norm.Live)
		return ok && slices.ContainsFunc(live.Variance, func(v float64) bool { return !(v <= math.MaxFloat32) })
	})
}

// average folds each batch norm's statistics into its running ones, with the variance unbiased.
func (t *Trainer) average(r *pass) {
	for id, o := range r.ops {
		live, ok := o.(*norm.Live)
		if !ok || live.Stored || r.rows[id] < 2 {
			continue
		}
		rows := float64(r.rows[id])
		for k, batch := range [][]float64{live.Mean, live.Variance} {
			running := t.states[slices.Index(t.program.weights, t.program.of[t.program.graph.Nodes[id].In[1+k]])].values
			for c, v := range batch {
				running[c] += float32(normMomentum * (v*[]float64{1, rows / (rows - 1)}[k] - float64(running[c])))
			}
		}
	}
}

// Graph returns the graph with a copy of the weights as they are now, to compile or to save.
func (t *Trainer) Graph() (*graph.Graph, error) {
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
