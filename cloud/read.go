package cloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/golattice/go-lattice/internal/pointfile"
	"github.com/golattice/go-lattice/internal/pointfile/las"
	"github.com/golattice/go-lattice/internal/sysmem"
	"github.com/golattice/go-lattice/store"
)

// ReadFile reads a whole file. It recognizes the format from the content, except that a
// headerless file, which is rows of floats, needs the name .bin or [WithColumns]. Such a
// file also gets the labels of a SemanticKITTI .label file of the same name, beside it or
// in ../labels.
func ReadFile(path string, opts ...ReadOption) (*Cloud, error) { return readAll(Open(path, opts...)) }

// Read is [ReadFile] for a stream. LAS, LAZ and .npy go through a temporary file, unless r
// is also an io.ReaderAt and an io.Seeker.
func Read(r io.Reader, opts ...ReadOption) (*Cloud, error) { return readAll(NewReader(r, opts...)) }

func readAll(r *Reader, err error) (*Cloud, error) {
	if err != nil {
		return nil, err
	}
	defer r.Close()
	b, err := r.readWhole()
	if err != nil {
		return nil, r.named(err)
	}
	return fromBatch(b, r.Source()), nil
}

func (r *Reader) empty() *Cloud {
	return fromBatch(pointfile.NewBatch(r.decoder.Header(), 0), r.Source())
}

// Reader reads a file in chunks, so that its size does not matter. It is not safe for
// concurrent use.
type Reader struct {
	name    string
	config  readConfig
	src     *pointfile.Source
	files   []store.File
	decoder pointfile.Decoder
	err     error
}

// Open is [ReadFile] in chunks.
func Open(path string, opts ...ReadOption) (*Reader, error) {
	return openFile(path, configureFor(path, opts))
}

func openFile(path string, c readConfig) (*Reader, error) {
	f, err := c.store.Open(c.ctx, path)
	if err != nil {
		return nil, err
	}
	r := &Reader{name: path, files: []store.File{f}}
	if f.Info().Folder {
		err = fmt.Errorf("%w: it is a folder; name a file in it", ErrUnsupported)
	} else if err = r.start(store.Reader(f), c); err == nil && r.Source().Format == Headerless {
		err = r.addLabels(path)
	}
	if err != nil {
		r.Close()
		return nil, r.named(err)
	}
	return r, nil
}

// NewReader is [Read] in chunks.
func NewReader(stream io.Reader, opts ...ReadOption) (*Reader, error) {
	r := &Reader{}
	if err := r.start(stream, configure(opts)); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// configureFor adds what a file's name tells.
func configureFor(path string, opts []ReadOption) readConfig {
	c := configure(opts)
	c.Extension = extension(path)
	if strings.HasSuffix(strings.ToLower(path), ".pcd.bin") { // as nuScenes names its scans
		c.UsualColumns = 5
	}
	return c
}

func configure(opts []ReadOption) (c readConfig) {
	for _, opt := range opts {
		opt(&c)
	}
	if cores := runtime.GOMAXPROCS(0); c.Threads < 1 || c.Threads > cores {
		c.Threads = cores
	}
	c.ctx = cmp.Or(c.ctx, context.Background())
	if c.store == nil {
		c.store = store.Files{}
	}
	c.MaxMemory = max(cmp.Or(c.MaxMemory, sysmem.Limit()), 1)
	return c
}

func (r *Reader) start(stream io.Reader, c readConfig) error {
	r.src, r.config = pointfile.NewSource(stream), c
	head, err := r.src.Peek(pointfile.HeadSize)
	if err != nil {
		return err
	}
	open, err := recognize(head, c.Options)
	if err == nil {
		r.decoder, err = open(r.src, c.Options)
	}
	return err
}

func (r *Reader) named(err error) error {
	if _, hasName := errors.AsType[*fs.PathError](err); hasName || r.name == "" {
		return err
	}
	return fmt.Errorf("%s: %w", r.name, err)
}

// Source describes the file. It may gain Notes until the last chunk has been read.
func (r *Reader) Source() Source {
	h := r.decoder.Header()
	s := Source{
		Path:             r.name,
		Format:           Format(h.Format),
		Detail:           h.Detail,
		CoordinateSystem: las.CoordinateSystem(h.Survey),
		Notes:            slices.Clone(h.Notes),
		store:            r.config.store,
		threads:          r.config.Threads,
		survey:           h.Survey,
		view:             h.View,
	}
	return s.withUnits(las.System(h.Survey), r.config.units)
}

// Len returns the number of points that the file declares, or -1 if it does not.
func (r *Reader) Len() int64 { return r.decoder.Header().Count }

// Next returns the next limit points, or fewer at the end, and after those io.EOF. A file can
// turn out to be damaged at any chunk, so read on until io.EOF.
func (r *Reader) Next(limit int) (*Cloud, error) {
	if limit < 1 {
		return nil, fmt.Errorf("a chunk of %d points: ask for at least one", limit)
	}
	b := pointfile.NewBatch(r.decoder.Header(), min(limit, r.decoder.Header().Reserve))
	for r.err == nil && len(b.Points) < limit {
		r.err = r.decode(b, limit-len(b.Points))
	}
	switch {
	case r.err != nil && !errors.Is(r.err, io.EOF):
		return nil, r.named(r.err)
	case len(b.Points) == 0:
		return nil, io.EOF
	}
	return fromBatch(b, r.Source()), nil
}

// decode appends up to limit points, but few enough that a context which ends is soon noticed.
func (r *Reader) decode(b *pointfile.Batch, limit int) error {
	if err := r.config.ctx.Err(); err != nil {
		return err
	}
	return r.decoder.Decode(b, min(limit, 8*chunkPoints))
}

// Close closes what [Open] opened, and removes any temporary file. It leaves a caller's stream open.
func (r *Reader) Close() {
	if r.err = os.ErrClosed; r.src != nil {
		r.src.Close()
	}
	for _, f := range r.files {
		_ = f.Close() // it was only read
	}
}
