package model

import (
	"errors"
	"fmt"
	"sync"

	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/tensor"
)

// withSpare compiles for the graph's device. If that is a card that "auto" chose, the CPU is its spare,
// which takes over at once if the card cannot hold the model, and later for a cloud that it cannot hold.
func withSpare(g *graph.Graph, c config, compile func(*op.Device) (*Model, error)) (*Model, error) {
	device := (*ir.Handle)(g).Graph().Device()
	spare := device.Spare()
	if spare != nil && c.precision == tensor.Int8 {
		device, spare = spare, nil // a card has no int8 kernels
	}
	m, err := compile(device)
	if spare != nil && errors.Is(err, fault.ErrNoMemory) {
		c.note(cardFull(err))
		m, err = compile(spare)
		spare = nil
	}
	if err != nil {
		return nil, err
	}
	if spare != nil {
		m.spare = sync.OnceValues(func() (*Model, error) {
			twin, err := compile(spare)
			if err == nil {
				twin.budget = m.budget
			}
			return twin, err
		})
	}
	return m, nil
}

func cardFull(err error) string { return fmt.Sprintf("using cpu, because the card is full: %v", err) }

// orOnSpare calls work with m, and again with its spare if there was no room.
func (m *Model) orOnSpare(work func(*Model) error) error {
	err := work(m)
	if m.spare == nil || !errors.Is(err, fault.ErrNoMemory) {
		return err
	}
	twin, errTwin := m.spare()
	if errTwin != nil {
		return err
	}
	m.note(cardFull(err))
	return work(twin)
}
