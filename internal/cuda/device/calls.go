package device

import (
	"sync/atomic"

	"github.com/golattice/go-lattice/internal/cuda/driver"
)

// Calls counts what the host has asked of a card.
type Calls struct {
	Launches  int64 // fills and copies on the card too
	Waits     int64 // every call that blocks the host
	BytesUp   int64
	BytesDown int64
}

// Calls returns the totals since the device was opened.
func (d *Device) Calls() Calls {
	c := d.driver
	return Calls{c.launches.Load(), c.waits.Load(), c.up.Load(), c.down.Load()}
}

// counter is a driver that counts its calls.
type counter struct {
	driver.Driver
	launches, waits, up, down atomic.Int64
}

func (c *counter) Launch(f driver.Function, grid [2]int, threads int, args []uint64) error {
	c.launches.Add(1)
	return c.Driver.Launch(f, grid, threads, args)
}

func (c *counter) Fill(dst driver.Ptr, value byte, bytes int) error {
	c.launches.Add(1)
	return c.Driver.Fill(dst, value, bytes)
}

func (c *counter) Copy(dst, src driver.Ptr, bytes int) error {
	c.launches.Add(1)
	return c.Driver.Copy(dst, src, bytes)
}

func (c *counter) Upload(dst driver.Ptr, src []byte, s driver.Stream) error {
	c.up.Add(int64(len(src)))
	return c.Driver.Upload(dst, src, s)
}

func (c *counter) Download(dst []byte, src driver.Ptr, s driver.Stream) error {
	c.down.Add(int64(len(dst)))
	return c.Driver.Download(dst, src, s)
}

func (c *counter) waiting() driver.Driver {
	c.waits.Add(1)
	return c.Driver
}

func (c *counter) Wait(e driver.Event) error              { return c.waiting().Wait(e) }
func (c *counter) Sync() error                            { return c.waiting().Sync() }
func (c *counter) Load(ptx string) (driver.Module, error) { return c.waiting().Load(ptx) }
func (c *counter) Alloc(bytes int) (driver.Ptr, error)    { return c.waiting().Alloc(bytes) }
func (c *counter) Free(p driver.Ptr) error                { return c.waiting().Free(p) }
func (c *counter) AllocPinned(bytes int) ([]byte, error)  { return c.waiting().AllocPinned(bytes) }
func (c *counter) FreePinned(memory []byte) error         { return c.waiting().FreePinned(memory) }
