package cuda

import (
	"math"
	"runtime"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/cuda/kernels"
	"github.com/golattice/go-lattice/internal/ints"
	"github.com/golattice/go-lattice/internal/parallel"
)

var (
	squareGradients   = kernel{"optimizer", "square_gradients"}
	totalSquares      = kernel{"optimizer", "total_squares"}
	applyRule         = kernel{"optimizer", "apply_rule"}
	averageStatistics = kernel{"optimizer", "average_statistics"}
)

// weightChunk and the three structs equal those in optimizer.cu.
const weightChunk = 4096

type parameter struct {
	values, gradient          uint64
	moments                   [2]uint64
	count, firstBlock, decays int64
}

type batch struct {
	measured, mean, variance uint64
	channels, rows           int64
}

type rule struct {
	adam                                                  int32
	scale, rate, momentum, decay, pull1, pull2, eps, keep float32
}

// lesson is a backend.Lesson on the card.
type lesson struct {
	parameters, batches backend.Matrix
	blocks, channels    int // of all weights, and of the widest norm
}

func (t *task) send(l backend.Lesson) (sent lesson) {
	at := func(m backend.Matrix) uint64 { return t.Address(span(m)) }
	parameters, batches := make([]parameter, len(l.Parameters)), make([]batch, len(l.Batches))
	for i, p := range l.Parameters {
		count := p.Values.Rows * p.Values.Cols
		parameters[i] = parameter{
			values: at(p.Values), gradient: at(p.Gradient),
			count: int64(count), firstBlock: int64(sent.blocks), decays: int64(ints.One(p.Decays)),
		}
		for k, moment := range p.Moments {
			parameters[i].moments[k] = at(moment)
		}
		sent.blocks += parallel.Chunks(count, weightChunk)
	}
	for i, s := range l.Batches {
		batches[i] = batch{at(s.Measured), at(s.Mean), at(s.Variance), int64(s.Measured.Cols), int64(s.Rows)}
		sent.channels = max(sent.channels, s.Measured.Cols)
	}
	sent.parameters, sent.batches = upload(t, parameters), upload(t, batches)
	return sent
}

// GradientNorm implements backend.Learner.
func (b *Backend) GradientNorm(l backend.Lesson) (_ float64, err error) {
	defer runtime.KeepAlive(l)
	t := b.begin()
	defer t.End(&err)
	sent := t.send(l)
	squares, total := t.alloc(backend.Float64, sent.blocks, 1), t.alloc(backend.Float64, 1, 1)
	t.launch(squareGradients, [2]int{sent.blocks, 1}, kernels.Threads, squares, sent.parameters, len(l.Parameters))
	t.launch(totalSquares, [2]int{1, 1}, kernels.Threads, total, squares, sent.blocks, sent.batches, len(l.Batches))
	return math.Sqrt(read[float64](t, total)), nil
}

// Learn implements backend.Learner.
func (b *Backend) Learn(l backend.Lesson, r backend.Rule) (err error) {
	defer runtime.KeepAlive(l)
	t := b.begin()
	defer t.End(&err)
	sent := t.send(l)
	numbers := upload(t, []rule{{int32(ints.One(r.Adam)), r.Scale, r.Rate, r.Momentum, r.Decay, r.Pull1, r.Pull2, r.Eps, r.Keep}})
	t.launch(applyRule, [2]int{sent.blocks, 1}, kernels.Threads, sent.parameters, len(l.Parameters), numbers)
	t.each(averageStatistics, sent.channels, sent.batches, len(l.Batches), float64(backend.NormMomentum))
	return nil
}
