// Package cuda is the back end for NVIDIA cards. It is written against package
// device, so the same code and the same PTX run on a card and, as the back end
// cudasim, on an interpreter. Its hash table is package hashmap/gpu.
//
// The host waits only to learn how many cells a step has made, and does so once for all the levels of an encoder.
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
	_ backend.Foreseer       = (*Backend)(nil)
	_ backend.Queue          = (*Backend)(nil)
	_ backend.Limited        = (*Backend)(nil)
	_ backend.Classifier     = (*Backend)(nil)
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

	untiled untiled
	checker checker
}

// Open opens the back end called Name or SimName.
func Open(name string, config backend.Config) (*Backend, error) {
	d, err := device.Open(name)
	if err != nil {
		return nil, err
	}
	return checked(name, d, config)
}

// New takes over a driver, and closes it if it is of no use.
func New(name string, from driver.Driver, config backend.Config) (*Backend, error) {
	d, err := device.New(name, from)
	if err != nil {
		return nil, err
	}
	return checked(name, d, config)
}

// checked finds out now whether a card works at all, while "auto" can still choose another back end.
func checked(name string, d *device.Device, config backend.Config) (*Backend, error) {
	d.Compiling = config.Compiling
	b := onDevice(name, d, config)
	if name == SimName {
		return b, nil
	}
	b.checker = checker{unchecked: onDevice(name, d, config), verdicts: map[string]error{}, trusted: map[kernel]bool{}}
	if err := b.checker.trust(listCells); err != nil {
		_ = d.Close() // the first error is the one that says what to do
		return nil, device.Unavailable(name, err)
	}
	return b, nil
}

func onDevice(name string, d *device.Device, config backend.Config) *Backend {
	info := backend.Info{
		Name:    name,
		ISA:     fmt.Sprint("sm_", d.Card().Capability),
		Threads: config.ThreadLimit(),
		Detail:  d.String(),
		TF32:    config.TF32 && d.Card().Capability >= 80,
	}
	if info.TF32 {
		info.ISA += "-tf32"
	}
	return &Backend{Device: d, info: info, route: config.Route}
}

// Info implements backend.Core.
func (b *Backend) Info() backend.Info { return b.info }
