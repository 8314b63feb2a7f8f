package main

import (
	"errors"
	"strings"

	"github.com/golattice/go-lattice/recording"
	"github.com/golattice/go-lattice/tensor"
)

// framesInFlight lets a card compute one frame while another is read, sent, fetched or written.
const framesInFlight = 2

// frameWork is what is left to do for a frame that has begun.
type frameWork struct {
	// ahead, unless it is nil, computes the frame beside others. It prints and writes nothing.
	ahead func() error
	// finish is called in the frames' order. It computes the frame too, unless ahead has.
	finish func() (runReport, error)
	// drop, unless it is nil, frees what the two have made.
	drop func()
}

// begun is a frame that has yet to be finished.
type begun struct {
	frameWork
	frame recording.Frame
	done  chan struct{} // nil if it runs alone
	err   error
}

func (b *begun) wait() {
	if b.done != nil {
		<-b.done
	}
}

func (b *begun) free() {
	if b.wait(); b.drop != nil {
		b.drop()
	}
}

// flight finishes frames in their order. They run one at a time until one has run whole on a card, and then overlap.
type flight struct {
	// ended is told of each frame, and returns the error that stops them.
	ended func(recording.Frame, runReport, error) error

	queue          []*begun
	overlaps, full bool
	// calls are those of the last frame that ran alone, since a card's counts cannot tell frames apart.
	calls *tensor.Calls
}

func (f *flight) add(frame recording.Frame, w frameWork) error {
	b := &begun{frameWork: w, frame: frame}
	f.queue = append(f.queue, b)
	if !f.overlaps || w.ahead == nil {
		return f.finishAllBut(0)
	}
	b.done = make(chan struct{})
	go func() {
		defer close(b.done)
		b.err = b.ahead()
	}()
	return f.finishAllBut(framesInFlight - 1)
}

func (f *flight) finishAllBut(left int) (err error) {
	for err == nil && len(f.queue) > left {
		b := f.queue[0]
		f.queue = f.queue[1:]
		report, errFrame := f.finish(b)
		err = f.ended(b.frame, report, errFrame)
	}
	return err
}

func (f *flight) finish(b *begun) (runReport, error) {
	defer b.free()
	if b.wait(); errors.Is(b.err, tensor.ErrNoMemory) { // it may fit by itself
		for _, other := range f.queue {
			other.wait()
		}
		f.full, b.err = true, nil
	}
	if b.err != nil {
		return runReport{}, b.err
	}
	report, err := b.finish()
	onCard := strings.HasPrefix(report.Backend, "cuda")
	if b.done == nil {
		f.calls, f.overlaps = report.Calls, report.Voxels > 0 && report.Outputs == nil
	} else if onCard {
		report.Calls = f.calls
	}
	f.overlaps = f.overlaps && onCard && report.Tiles == 1 && !f.full
	return report, err
}

// close waits for the frames that an error has left.
func (f *flight) close() {
	for _, b := range f.queue {
		b.free()
	}
}
