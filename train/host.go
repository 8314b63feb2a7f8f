package train

import (
	"cmp"
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/op/norm"
	"github.com/golattice/go-lattice/internal/parallel"
)

// onHost updates the states, and copies each weight to the device for the next step.
type onHost struct {
	threads   int
	states    []state
	gradients [][]float32 // for each state
	stale     bool        // the device lacks the latest values
}

func (h *onHost) changed() { h.stale = true }

func (h *onHost) send() error {
	for i := 0; h.stale && i < len(h.states); i++ {
		if err := h.states[i].upload(); err != nil {
			return err
		}
	}
	h.stale = false
	return nil
}

func (*onHost) fetch() error { return nil }

// norm also downloads the gradients.
func (h *onHost) norm(r *pass) (float64, error) {
	errs, squares := make([]error, len(h.states)), make([]float64, len(h.states))
	parallel.For(h.threads, len(h.states), func(_, i int) {
		s := &h.states[i]
		g := r.ofWeights[s.weight]
		if g == nil {
			return
		}
		h.gradients[i] = slices.Grow(h.gradients[i][:0], len(s.values))[:len(s.values)]
		errs[i] = g.Backend().Download(hostmem.As[byte](h.gradients[i]), g.Data())
		sum := 0.0
		for _, v := range h.gradients[i] {
			sum += float64(v) * float64(v)
		}
		squares[i] = sum
	})
	total := 0.0
	for _, sum := range squares {
		total += sum
	}
	r.eachLive(func(n *norm.Live, _ int, _, _ *weight) {
		if slices.ContainsFunc(n.Variance, func(v float64) bool { return !(v <= math.MaxFloat32) }) {
			total = math.NaN()
		}
	})
	return math.Sqrt(total), cmp.Or(errs...)
}

func (h *onHost) update(r *pass, rule backend.Rule) error {
	h.stale = true
	parallel.For(h.threads, len(h.states), func(_, i int) {
		if s := &h.states[i]; r.ofWeights[s.weight] != nil {
			rule.Apply(s.values, h.gradients[i], s.moments, s.decays())
		}
	})
	r.eachLive(func(n *norm.Live, rows int, mean, variance *weight) {
		if rows >= 2 {
			h.average(r, mean, n.Mean, 1)
			h.average(r, variance, n.Variance, float64(rows)/float64(rows-1))
		}
	})
	return nil
}

// average folds a batch's statistic, times a factor, into a running one.
func (h *onHost) average(r *pass, w *weight, batch []float64, factor float64) {
	running := h.states[slices.Index(r.weights, w)].values
	for c, v := range batch {
		running[c] += float32(backend.NormMomentum * (v*factor - float64(running[c])))
	}
}
