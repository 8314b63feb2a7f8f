package driver

import (
	"cmp"
	"unsafe"

	"github.com/golattice/go-lattice/internal/sysmem"
)

func (c *conn) Alloc(bytes int) (Ptr, error) {
	var p Ptr
	allocated := false
	err := c.do("cuMemAlloc", func() (s Status) {
		p, s = c.cu.cuMemAlloc(bytes)
		allocated = s == success
		return s
	})
	if err == nil {
		return p, nil
	}
	if allocated {
		// Only leaving the context failed, but the caller will not see p.
		err = cmp.Or(err, c.Free(p))
	}
	return 0, err
}

func (c *conn) Free(p Ptr) error {
	// cuMemFree waits in practice, but its manual says only that it may.
	err := c.Sync()
	return cmp.Or(err, c.do("cuMemFree", func() Status { return c.cu.cuMemFree(p) }))
}

func (c *conn) FreeMemory() (bytes int64, err error) {
	err = c.do("cuMemGetInfo", func() (s Status) {
		bytes, s = c.cu.cuMemGetInfo()
		return s
	})
	if onJetson() { // it shares the host's memory, and counts the page cache as taken
		bytes = max(bytes, sysmem.Limit())
	}
	return bytes, err
}

func (c *conn) AllocPinned(bytes int) (memory []byte, _ error) {
	err := c.do("cuMemHostAlloc", func() Status {
		p, s := c.cu.cuMemHostAlloc(bytes)
		if s == success {
			memory = unsafe.Slice((*byte)(p), bytes)
		}
		return s
	})
	if err != nil && memory != nil { // as in Alloc
		return nil, cmp.Or(err, c.FreePinned(memory))
	}
	return memory, err
}

func (c *conn) FreePinned(memory []byte) error {
	err := c.Sync()
	return cmp.Or(err, c.do("cuMemFreeHost", func() Status { return c.cu.cuMemFreeHost(unsafe.Pointer(&memory[0])) }))
}

func (c *conn) Upload(dst Ptr, src []byte, s Stream) error {
	return c.do("cuMemcpyHtoDAsync", func() Status { return c.cu.cuMemcpyHtoDAsync(dst, src, s) })
}

func (c *conn) Download(dst []byte, src Ptr, s Stream) error {
	return c.do("cuMemcpyDtoHAsync", func() Status { return c.cu.cuMemcpyDtoHAsync(dst, src, s) })
}

func (c *conn) Copy(dst, src Ptr, bytes int) error {
	return c.do("cuMemcpyDtoDAsync", func() Status { return c.cu.cuMemcpyDtoDAsync(dst, src, bytes) })
}

func (c *conn) Fill(dst Ptr, value byte, bytes int) error {
	return c.do("cuMemsetD8Async", func() Status { return c.cu.cuMemsetD8Async(dst, value, bytes) })
}
