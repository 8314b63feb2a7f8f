package s3

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync"

	"github.com/minio/minio-go/v7"

	"github.com/golattice/go-lattice/store"
)

// A request is for at least a header's worth of bytes. One that goes on from an earlier one is for growth times as
// many as that, up to mostFetched.
const (
	leastFetched = 16 << 10
	growth       = 4
	mostFetched  = 8 << 20
	mostKept     = 3 * mostFetched
)

// file reads one version of an object, in ranges.
type file struct {
	object
	ctx  context.Context
	info store.Info

	mu    sync.Mutex
	spans []*span // which do not overlap; the last is the one used last
}

// span is a range of bytes. The first goroutine to need them fetches them, and others wait for it.
type span struct {
	start, end int64
	data       func() ([]byte, error)
}

// open learns the size and the version from the request for the first bytes.
func (o object) open(ctx context.Context) (store.File, error) {
	if o.namesFolder() {
		return nil, o.explain("open", errFolder)
	}
	head, info, err := o.get(ctx, 0, leastFetched, "")
	if codeOf(err) == minio.InvalidRange { // an empty object has no first byte
		info, err = o.stat(ctx)
	}
	if err != nil {
		return nil, o.explain("open", err)
	}
	first := &span{0, int64(len(head)), func() ([]byte, error) { return head, nil }}
	return &file{object: o, ctx: ctx, info: info, spans: []*span{first}}, nil
}

// get returns those bytes of a range that the object has. It must be of the version, unless that is empty.
func (o object) get(ctx context.Context, start, end int64, version string) ([]byte, store.Info, error) {
	var opts minio.GetObjectOptions
	opts.Set("Range", fmt.Sprintf("bytes=%d-%d", start, end-1))
	if version != "" {
		opts.Set("If-Match", `"`+version+`"`)
	}
	body, answer, header, err := o.client().GetObject(ctx, o.bucket, o.key, opts)
	if err != nil {
		return nil, store.Info{}, err
	}
	defer func() { _ = body.Close() }() // it was only read
	if version != "" && answer.ETag != version {
		return nil, store.Info{}, errChanged
	}
	// With no Content-Range, the answer is the whole object.
	info := store.Info{Name: o.name, Size: answer.Size, Version: answer.ETag}
	var first, last int64
	if sent := header.Get("Content-Range"); sent != "" {
		_, err = fmt.Sscanf(sent, "bytes %d-%d/%d", &first, &last, &info.Size)
	}
	if err != nil || first != start || info.Size < start {
		return nil, info, errNoRange
	}
	data := make([]byte, min(end, info.Size)-start)
	if _, err := io.ReadFull(body, data); err != nil {
		return nil, info, errNoRange
	}
	return data, info, nil
}

func (f *file) Info() store.Info { return f.info }

func (f *file) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.spans = nil
	return nil
}

func (f *file) ReadAt(p []byte, offset int64) (n int, _ error) {
	if offset < 0 {
		return 0, f.explain("read", fs.ErrInvalid)
	}
	for n < len(p) {
		at := offset + int64(n)
		if at >= f.info.Size {
			return n, io.EOF
		}
		s := f.spanAt(at, int64(len(p)-n))
		data, err := s.data()
		if err != nil {
			return n, f.explain("read", err)
		}
		n += copy(p[n:], data[at-s.start:])
	}
	return n, nil
}

// spanAt returns the span that has the byte at an offset, from which that many are wanted.
func (f *file) spanAt(offset, wanted int64) *span {
	f.mu.Lock()
	defer f.mu.Unlock()
	var s *span
	if i := slices.IndexFunc(f.spans, func(s *span) bool { return s.start <= offset && offset < s.end }); i >= 0 {
		s = f.spans[i]
		f.spans = slices.Delete(f.spans, i, i+1)
	} else {
		s = f.plan(offset, wanted)
	}
	f.spans = append(f.spans, s)
	f.forget()
	return s
}

// plan returns a new span. Goroutines that share a file's chunks ask for them a little out of order, so
// a read that is near the end of a span counts as going on from it.
func (f *file) plan(start, wanted int64) *span {
	length, limit := max(wanted, leastFetched), f.info.Size
	for _, s := range f.spans {
		ahead := growth * (s.end - s.start)
		if s.start > start {
			limit = min(limit, s.start)
		} else if start-s.end < ahead {
			length = max(length, ahead)
		}
	}
	end := min(start+min(length, mostFetched), limit)
	return &span{start, end, sync.OnceValues(func() ([]byte, error) {
		data, info, err := f.get(f.ctx, start, end, f.info.Version)
		if err == nil && info.Size != f.info.Size {
			return nil, errChanged
		}
		return data, err
	})}
}

// forget drops the spans that were used longest ago.
func (f *file) forget() {
	var kept int64
	for i, s := range slices.Backward(f.spans) {
		if kept += s.end - s.start; kept > mostKept {
			f.spans = slices.Delete(f.spans, 0, i+1)
			return
		}
	}
}
