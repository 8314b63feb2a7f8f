package ply

import (
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/pointfile"
	"github.com/golattice/go-lattice/internal/pointfile/ascii"
)

// binaryBody reads elements of a fixed size in blocks, and walks through those with lists.
type binaryBody struct {
	src       *pointfile.Source
	bigEndian bool
	header    *pointfile.Header
	vertices  *element
	records   []byte
	lists     []string
	// A walk peeks at a window, since a call to src for each value would be slow.
	window []byte
	pos    int
}

func (y *binaryBody) skip(e *element, _ bool) error {
	if len(e.properties) == 0 {
		return nil
	}
	if _, err := y.src.Holds(e.count, e.size+e.lengths, e.plural()); err != nil {
		return err
	}
	if e.lengths > 0 {
		return y.walk(e, e.count, false)
	}
	return y.src.Skip(byteCount(uint64(e.count), e.size), "the "+e.plural())
}

func (y *binaryBody) begin(vertices *element) (int, error) {
	y.vertices = vertices
	return y.src.Holds(vertices.count, vertices.size+vertices.lengths, vertices.plural())
}

func (y *binaryBody) read(b *pointfile.Batch, layout pointfile.Layout, n int) (lists []string, err error) {
	if y.vertices.lengths == 0 {
		y.records, err = layout.Read(b, y.src, n, y.records)
		return nil, err
	}
	y.lists = y.lists[:0]
	for ; n > 0; n -= layout.Block() {
		count := min(n, layout.Block())
		y.records = y.records[:0]
		if err := y.walk(y.vertices, int64(count), true); err != nil {
			return nil, err
		}
		layout.Decode(b, b.Extend(count), y.records)
	}
	return y.lists, nil
}

func (y *binaryBody) end() error {
	n, err := io.Copy(io.Discard, y.src)
	if n > 0 {
		y.header.Notes = append(y.header.Notes, fmt.Sprintf("%d bytes after the last element are not read", n))
	}
	return err
}

// walk passes over n of an element. With keep, it appends their scalars to y.records,
// and their lists to y.lists.
func (y *binaryBody) walk(e *element, n int64, keep bool) error {
	for range n {
		for i := range e.properties {
			p := &e.properties[i]
			size := p.Type.Size()
			if p.length != 0 {
				size = p.length.Size()
			}
			if y.pos+size > len(y.window) {
				if err := y.slide(e, 0, size); err != nil {
					return err
				}
			}
			value := y.window[y.pos:][:size]
			if y.pos += size; p.length == 0 {
				if keep {
					y.records = append(y.records, value...)
				}
				continue
			}
			length := y.unsigned(value)
			if p.length.IsSigned() && length>>(8*size-1) != 0 {
				return pointfile.AtByte(y.src.Offset()+int64(y.pos-size), pointfile.ErrCorrupt, "the list %s has a negative length; the header does not match the data", ascii.Quote(p.Name))
			}
			if err := y.list(e, p, byteCount(length, p.Type.Size()), keep); err != nil {
				return err
			}
		}
	}
	err := y.slide(e, 0, 0)
	y.window = nil // the next read of src may not be a walk
	return err
}

// list passes over the numbers of a list, which take that many bytes.
func (y *binaryBody) list(e *element, p *property, bytes int64, keep bool) error {
	if bytes > int64(len(y.window)-y.pos) {
		if !keep {
			return y.slide(e, bytes, 0)
		}
		if bytes > pointfile.MaxLine {
			return pointfile.AtByte(y.src.Offset()+int64(y.pos), pointfile.ErrUnsupported,
				"the list %s is longer than %d bytes; the header may not match the data", ascii.Quote(p.Name), pointfile.MaxLine)
		}
		if err := y.slide(e, 0, int(bytes)); err != nil {
			return err
		}
	}
	numbers := y.window[y.pos:][:bytes]
	y.pos += int(bytes)
	if !keep {
		return nil
	}
	if y.bigEndian {
		numbers = slices.Clone(numbers)
		for number := range slices.Chunk(numbers, p.Type.Size()) {
			slices.Reverse(number)
		}
	}
	y.lists = append(y.lists, string(numbers))
	return nil
}

// slide consumes what has been walked and skip more bytes, and peeks at need bytes or more.
func (y *binaryBody) slide(e *element, skip int64, need int) (err error) {
	what := "the " + e.plural()
	if err = y.src.Skip(int64(y.pos)+skip, what); err != nil {
		return err
	}
	y.pos = 0
	if y.window, err = y.src.Peek(max(1<<16, need)); err == nil && len(y.window) < need {
		return y.src.Skip(int64(need), what) // which fails, and says where
	}
	return err
}

func (y *binaryBody) unsigned(value []byte) (n uint64) {
	for i, c := range value {
		if y.bigEndian {
			n = n<<8 | uint64(c)
		} else {
			n |= uint64(c) << (8 * i)
		}
	}
	return n
}

// byteCount multiplies, and gives more than any file holds where that would overflow.
func byteCount(count uint64, size int) int64 {
	const most = math.MaxInt64 / 2
	if count > math.MaxUint32 && count > most/uint64(size) {
		return most
	}
	return int64(count) * int64(size)
}
