package cloud

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"sync"
)

func isPipe(info fs.FileInfo) bool {
	return info.Mode()&(fs.ModeNamedPipe|fs.ModeDevice|fs.ModeSocket) != 0
}

// pipeChunks is [ReadChunks] for a file that can be read only once.
func pipeChunks(path string, opts []ReadOption) Chunks {
	copied := sync.OnceValues(func() (*io.SectionReader, error) { return copyPipe(path) })
	return func(visit func(*Cloud) error) error {
		data, err := copied()
		if err != nil {
			return err
		}
		r := &Reader{name: path}
		defer r.Close()
		if err := r.start(io.NewSectionReader(data, 0, data.Size()), configureFor(path, opts)); err != nil {
			return r.named(err)
		}
		return r.each(visit)
	}
}

// copyPipe returns the bytes of a pipe, in a temporary file that goes when they are no longer used.
func copyPipe(path string) (*io.SectionReader, error) {
	pipe, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer pipe.Close()
	file, err := os.CreateTemp("", "lattice-pipe-")
	if err != nil {
		return nil, fmt.Errorf("%s: %w; set TMPDIR to a folder with room", path, err)
	}
	_ = os.Remove(file.Name()) // where an open file can be unlinked, a kill leaves nothing
	discard := func(f *os.File) {
		_ = f.Close()
		_ = os.Remove(f.Name())
	}
	size, err := io.Copy(file, pipe)
	if err != nil {
		discard(file)
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	data := io.NewSectionReader(file, 0, size)
	runtime.AddCleanup(data, discard, file)
	return data, nil
}
