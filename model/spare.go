package model

import (
	"errors"
	"fmt"

	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/tensor"
)

// withSpare compiles for the graph's device. If that is a card that "auto" chose, the CPU is its spare,
// which takes over at once if the card cannot hold the model or fails, and later for a cloud where it does.
func withSpare(g *graph.Graph, c config, compile func(*op.Device) (*Model, error)) (*Model, error) {
	device := (*ir.Handle)(g).Graph().Device()
	if device.Spare() == nil {
		return compile(device)
	}
	spare, err := compile(device.Spare())         // now, since a card that is lost takes the weights with it
	if err != nil || c.precision == tensor.Int8 { // a card has no int8 kernels
		return spare, err
	}
	m, err := compile(device)
	if spareCanHelp(err) {
		c.note(whyOnCPU(err))
		return spare, nil
	}
	if err != nil {
		return nil, err
	}
	m.spare, spare.budget = spare, spare.budget.SharedWith(m.budget)
	return m, nil
}

func spareCanHelp(err error) bool {
	return errors.Is(err, fault.ErrNoMemory) || errors.Is(err, fault.ErrFaulty)
}

func whyOnCPU(err error) string {
	if errors.Is(err, fault.ErrNoMemory) {
		return fmt.Sprintf("using cpu, because the card is full: %v", err)
	}
	return fmt.Sprintf("using cpu, because the card has failed: %v", err)
}

// orOnSpare calls work with m, and again with its spare if that can help.
func (m *Model) orOnSpare(work func(*Model) error) error {
	if m.failed.Load() {
		return work(m.spare)
	}
	err := work(m)
	if m.spare == nil || !spareCanHelp(err) {
		return err
	}
	if errors.Is(err, fault.ErrFaulty) {
		m.failed.Store(true)
	}
	m.note(whyOnCPU(err))
	return work(m.spare)
}
