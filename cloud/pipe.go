package cloud

import (
	"fmt"
	"io"
	"runtime"
	"sync"

	"github.com/golattice/go-lattice/internal/spool"
	"github.com/golattice/go-lattice/store"
)

// pipeChunks is [ReadChunks] for a file that can be read only once.
func pipeChunks(path string, c readConfig) Chunks {
	copied := sync.OnceValues(func() (*io.SectionReader, error) { return copyPipe(path, c) })
	return func(visit func(*Cloud) error) error {
		data, err := copied()
		if err != nil {
			return err
		}
		r := &Reader{name: path}
		defer r.Close()
		if err := r.start(io.NewSectionReader(data, 0, data.Size()), c); err != nil {
			return r.named(err)
		}
		return r.each(visit)
	}
}

// copyPipe returns the bytes of a pipe, in a temporary file that goes when they are no longer used.
func copyPipe(path string, c readConfig) (*io.SectionReader, error) {
	whole, err := spool.Keep(func(w io.Writer) error { return store.Copy(c.ctx, w, c.store, path) })
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	data := whole.Reader()
	runtime.AddCleanup(data, (*spool.Whole).Close, whole)
	return data, nil
}
