package cloud

import (
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/golattice/go-lattice/store"
)

// Chunks is a cloud of any size, as a function that calls visit with its parts in order, and stops at
// the first error. There is at least one part, which may be empty, and all have the same attributes.
// It can be called again, and gives the same points each time.
type Chunks func(visit func(*Cloud) error) error

// A chunk has this many points, or fewer if they would take more than this many bytes.
const chunkPoints, chunkBytes = 1 << 16, 8 << 20

// ReadChunks is [ReadFile] in bounded memory. Nothing is looked up until the result is called. Each call reads the
// file afresh, and it is an error if the file has changed since the first. A pipe is first copied to a temporary file.
func ReadChunks(path string, opts ...ReadOption) Chunks {
	lookUp := sync.OnceValues(func() (Chunks, error) {
		c := configureFor(path, opts)
		original, err := c.store.Stat(c.ctx, path)
		if original.Pipe {
			return pipeChunks(path, c), err
		}
		return fileChunks(original, c), err
	})
	return func(visit func(*Cloud) error) error {
		chunks, err := lookUp()
		if err != nil {
			return err
		}
		return chunks(visit)
	}
}

func fileChunks(original store.Info, c readConfig) Chunks {
	return func(visit func(*Cloud) error) error {
		r, err := openFile(original.Name, c)
		if err != nil {
			return err
		}
		defer r.Close()
		if err := r.each(visit); err != nil {
			return err
		}
		now, err := c.store.Stat(c.ctx, original.Name)
		if err == nil && now != original {
			return fmt.Errorf("%s: %w: it changed while it was being read", original.Name, ErrCorrupt)
		}
		return err
	}
}

// each holds a chunk back until it has read the next, so that the last has all the notes. With a second
// thread it reads the one after that meanwhile.
func (r *Reader) each(visit func(*Cloud) error) error {
	size := max(min(chunkPoints, chunkBytes/r.decoder.Header().PointBytes()), 1)
	held := r.empty()
	next, err := r.Next(size)
	for err == nil {
		var reading sync.WaitGroup
		var errVisit error
		ready := held
		held = next
		if r.config.Threads > 1 {
			reading.Go(func() { next, err = r.Next(size) })
		} else {
			next, err = r.Next(size)
		}
		if len(ready.Points) > 0 {
			errVisit = visit(ready)
		}
		reading.Wait()
		if errVisit != nil {
			return errVisit
		}
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	held.Source = r.Source()
	return visit(held)
}

// Chunks returns c in parts that share its memory.
func (c *Cloud) Chunks() Chunks {
	return func(visit func(*Cloud) error) error {
		if err := c.check(); err != nil {
			return err
		}
		for lo := 0; lo == 0 || lo < len(c.Points); lo += chunkPoints {
			hi := min(lo+chunkPoints, len(c.Points))
			part := &Cloud{Points: c.Points[lo:hi:hi], Source: c.Source}
			for _, a := range c.Attributes {
				part.Attributes = append(part.Attributes, Attribute{a.name, a.values.Slice(lo, hi)})
			}
			if err := visit(part); err != nil {
				return err
			}
		}
		return nil
	}
}

// Map returns the chunks that change makes of these.
func (c Chunks) Map(change func(*Cloud) (*Cloud, error)) Chunks {
	return func(visit func(*Cloud) error) error {
		return c(func(part *Cloud) error {
			changed, err := change(part)
			if err != nil {
				return err
			}
			return visit(changed)
		})
	}
}

// Collect joins the chunks into one cloud.
func (c Chunks) Collect() (*Cloud, error) {
	all := batches{chunks: c}
	b, err := all.join()
	if err != nil {
		return nil, err
	}
	return fromBatch(b, all.source), nil
}
