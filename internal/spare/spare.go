// Package spare lets the CPU take over from a card that "auto" chose: at once if the card cannot hold a network
// or fails, and later for a frame where it does.
package spare

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
)

// Spare holds a network that was compiled for the CPU, beside its twin on a card. A nil one never takes over.
type Spare[T any] struct {
	OnCPU T

	note       func(string)
	full, lost sync.Once // each is noted once
	failed     atomic.Bool
}

func canHelp(err error) bool {
	return errors.Is(err, fault.ErrNoMemory) || errors.Is(err, fault.ErrFaulty)
}

// Load calls load with d, and again with its spare if that can help.
func Load[T any](d *op.Device, load func(*op.Device) (T, error)) (T, error) {
	loaded, err := load(d)
	if d.Spare() != nil && canHelp(err) {
		return load(d.Spare())
	}
	return loaded, err
}

// Compile returns what is to run first, and its spare if it has one. cpuOnly is for what a card has no kernels for.
// note is told why the CPU has taken over.
func Compile[T any](d *op.Device, cpuOnly bool, note func(string), compile func(*op.Device) (T, error)) (T, *Spare[T], error) {
	if d.Spare() == nil {
		only, err := compile(d)
		return only, nil, err
	}
	onCPU, err := compile(d.Spare()) // now, since a card that is lost takes the weights with it
	if err != nil || cpuOnly {
		return onCPU, nil, err
	}
	s := &Spare[T]{OnCPU: onCPU, note: note}
	onCard, err := compile(d)
	switch {
	case canHelp(err):
		s.takeOver(err)
		return onCPU, nil, nil
	case err != nil:
		return onCard, nil, err
	}
	return onCard, s, nil
}

// Or calls work with first, and again with the spare if that can help. A card that has failed gets no more work.
func (s *Spare[T]) Or(first T, work func(T) error) error {
	if s == nil {
		return work(first)
	}
	if !s.failed.Load() {
		err := work(first)
		if !canHelp(err) {
			return err
		}
		s.takeOver(err)
	}
	return work(s.OnCPU)
}

func (s *Spare[T]) takeOver(err error) {
	once, why := &s.full, "is full"
	if errors.Is(err, fault.ErrFaulty) {
		once, why = &s.lost, "has failed"
		s.failed.Store(true)
	}
	once.Do(func() { s.note(fmt.Sprintf("using cpu, because the card %s: %v", why, err)) })
}
