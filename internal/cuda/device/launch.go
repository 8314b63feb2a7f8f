package device

import (
	"fmt"
	"math"
	"runtime"
	"time"

	"github.com/golattice/go-lattice/internal/cuda/driver"
	"github.com/golattice/go-lattice/internal/cuda/kernels"
	"github.com/golattice/go-lattice/internal/parallel"
)

// Kernel names a function in a source file of package kernels.
type Kernel struct{ File, Name string }

// function loads a kernel's file on first use. The driver takes seconds to
// compile the convolutions, so a program should pay only for those that it runs.
func (d *Device) function(k Kernel) (driver.Function, error) {
	d.loading.Lock()
	defer d.loading.Unlock()
	if f, ok := d.functions[k]; ok {
		return f, nil
	}
	module, ok := d.modules[k.File]
	if !ok {
		ptx, err := kernels.PTX(k.File, d.card.Capability)
		if err != nil {
			return 0, err
		}
		module, err = d.load(ptx)
		if err != nil {
			return 0, err
		}
		d.modules[k.File] = module
	}
	f, err := d.driver.Function(module, k.Name)
	if err == nil {
		d.functions[k] = f
	}
	return f, err
}

func (d *Device) load(ptx string) (driver.Module, error) {
	const fromCache = 300 * time.Millisecond // or less
	if d.Compiling != nil {
		defer time.AfterFunc(fromCache, func() { d.slow.Do(d.Compiling) }).Stop()
	}
	return d.driver.Load(ptx)
}

// BlocksFor returns the number of blocks that Each launches.
func BlocksFor(items int) int { return parallel.Chunks(items, kernels.Threads) }

// Each launches a kernel with a thread for each item. The count is passed as
// its first argument.
func (t *Task) Each(k Kernel, items int, args ...any) {
	t.Launch(k, [2]int{BlocksFor(items), 1}, kernels.Threads, items, args)
}

// Launch queues a kernel, unless the grid is empty. An argument is a Span, a number, a bool, an
// array with a number for each axis, or a []any of those.
func (t *Task) Launch(k Kernel, grid [2]int, threads int, args ...any) {
	if t.err != nil || grid[0] == 0 || grid[1] == 0 {
		return
	}
	if err := t.device.launch(k, grid, threads, args); err != nil {
		t.err = fmt.Errorf("kernel %s: %w", k.Name, err)
	}
}

func (d *Device) launch(k Kernel, grid [2]int, threads int, args []any) error {
	defer runtime.KeepAlive(args)
	slots, err := d.appendSlots(make([]uint64, 0, 32), args)
	if err != nil {
		return err
	}
	f, err := d.function(k)
	if err != nil {
		return err
	}
	return d.driver.Launch(f, grid, threads, slots)
}

// appendSlots passes a span as its address, and a list as its entries.
func (d *Device) appendSlots(slots []uint64, args []any) (_ []uint64, err error) {
	for _, arg := range args {
		switch v := arg.(type) {
		case []any:
			slots, err = d.appendSlots(slots, v)
		case Span:
			var p driver.Ptr
			p, err = d.address(v)
			slots = append(slots, uint64(p))
		case int:
			slots = append(slots, uint64(v))
		case uint64:
			slots = append(slots, v)
		case float64:
			slots = append(slots, math.Float64bits(v))
		case bool:
			slots = append(slots, map[bool]uint64{true: 1}[v])
		case [3]int: // as on_axis in cell.cuh reads it
			slots = append(slots, uint64(v[0])|uint64(v[1])<<21|uint64(v[2])<<42)
		case [3]int32: // as AXES
			slots = append(slots, uint64(v[0]), uint64(v[1]), uint64(v[2]))
		case [3]float32:
			for _, x := range v {
				slots = append(slots, uint64(math.Float32bits(x)))
			}
		default:
			err = fmt.Errorf("argument %d is a %T", len(slots), arg)
		}
		if err != nil {
			return nil, err
		}
	}
	return slots, nil
}
