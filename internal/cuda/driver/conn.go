package driver

import (
	"cmp"
	"runtime"
	"sync"
)

// conn is the Driver of both bindings. This file has its lifetime and threading.
type conn struct {
	cu   calls
	dev  device
	ctx  cuContext
	card Card

	// life is shared by calls in progress, and Close waits for them.
	life   sync.RWMutex
	closed bool

	// What Close must give back, as sets of Module, Stream and Event.
	modules, streams, events sync.Map
}

func (c *conn) Card() Card { return c.card }

// do makes a driver call, unless c is closed.
func (c *conn) do(name string, call func() Status) error {
	c.life.RLock()
	defer c.life.RUnlock()
	if c.closed {
		return check(name, contextDestroyed)
	}
	return c.inContext(func() error { return check(name, call()) })
}

// inContext runs f with the context current. The driver keeps that for each
// thread, and goroutines move between threads. Popping it afterwards leaves the
// thread as it was, for other users of CUDA.
func (c *conn) inContext(f func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := check("cuCtxPushCurrent", c.cu.cuCtxPushCurrent(c.ctx)); err != nil {
		return err
	}
	err := f()
	return cmp.Or(err, check("cuCtxPopCurrent", c.cu.cuCtxPopCurrent()))
}

// Close goes on after a failure, and reports the first.
func (c *conn) Close() error {
	c.life.Lock()
	defer c.life.Unlock()
	if c.closed {
		return nil
	}
	c.closed = true
	err := c.inContext(func() error {
		// A module must outlive its running kernels.
		err := check("cuCtxSynchronize", c.cu.cuCtxSynchronize())
		for e := range c.events.Range {
			err = cmp.Or(err, check("cuEventDestroy", c.cu.cuEventDestroy(e.(Event))))
		}
		for s := range c.streams.Range {
			err = cmp.Or(err, check("cuStreamDestroy", c.cu.cuStreamDestroy(s.(Stream))))
		}
		for m := range c.modules.Range {
			err = cmp.Or(err, check("cuModuleUnload", c.cu.cuModuleUnload(m.(Module))))
		}
		return err
	})
	return cmp.Or(err, check("cuDevicePrimaryCtxRelease", c.cu.cuDevicePrimaryCtxRelease(c.dev)))
}
