// Package cuda is the back end for NVIDIA cards. It is written against package
// device, so the same code and the same PTX run on a card and, as the back end
// cudasim, on an interpreter. Its hash table is package hashmap/gpu.
//
// The host waits only to learn how many cells a step has made.
package cuda

import (
	"fmt"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/cuda/device"
	"github.com/golattice/go-lattice/internal/cuda/driver"
)

// The names of the two back ends.
const (
	Name    = device.Name
	SimName = device.SimName
)

var (
	_ backend.Core           = (*Backend)(nil)
	_ backend.Hasher         = (*Backend)(nil)
	_ backend.Voxelizer      = (*Backend)(nil)
	_ backend.SetAlgebra     = (*Backend)(nil)
	_ backend.Pooler         = (*Backend)(nil)
	_ backend.Calculator     = (*Backend)(nil)
	_ backend.Normalizer     = (*Backend)(nil)
	_ backend.Differentiator = (*Backend)(nil)
)

// Backend is a backend.Core with every capability but backend.Integers.
type Backend struct {
	Device *device.Device

	info  backend.Info
	route backend.Route
}

// Open opens the back end called Name or SimName.
func Open(name string, config backend.Config) (*Backend, error) {
	d, err := device.Open(name)
	if err != nil {
		return nil, err
	}
	return onDevice(name, d, config), nil
}

// New takes over a driver, and closes it if it is of no use.
func New(name string, from driver.Driver, config backend.Config) (*Backend, error) {
	d, err := device.New(name, from)
	if err != nil {
		return nil, err
	}
	return onDevice(name, d, config), nil
}

func onDevice(name string, d *device.Device, config backend.Config) *Backend {
	info := backend.Info{
		Name:    name,
		ISA:     fmt.Sprint("sm_", d.Card().Capability),
		Threads: config.ThreadLimit(),
		Detail:  d.String(),
	}
	return &Backend{Device: d, info: info, route: config.Route}
}

// Info implements backend.Core.
func (b *Backend) Info() backend.Info { return b.info }
