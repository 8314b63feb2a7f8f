package text

import (
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/parallel"
	"github.com/golattice/go-lattice/internal/pointfile"
)

const (
	// blocksPerThread are parsed at a time, so that threads seldom wait for each other.
	blocksPerThread = 8
	maxThreads      = 16
)

type decoder struct {
	*table
	header  pointfile.Header
	input   *input
	threads int
	blocks  []block
	ready   []points // those of the blocks that are yet to be handed out
	err     error    // what follows them

	line     int // lines and rows before the next block
	rows     int64
	count    count // the latest; its line is 0 if there is none
	comments int
	// miscounted is set once there is a note of a count that is too low.
	miscounted bool
}

func (d *decoder) Header() *pointfile.Header { return &d.header }

func (d *decoder) Decode(b *pointfile.Batch, limit int) error {
	for len(d.ready) == 0 {
		if d.err != nil {
			return d.err
		}
		d.err = d.parseBlocks()
	}
	stride := d.stride()
	var pieces []points
	starts := []int{len(b.Points)}
	for limit > 0 && len(d.ready) > 0 {
		next := &d.ready[0]
		n := min(limit, len(next.values)/stride)
		starts = append(starts, starts[len(pieces)]+n)
		pieces = append(pieces, points{next.values[:n*stride], next.words})
		limit -= n
		next.values = next.values[n*stride:]
		if len(next.values) == 0 {
			d.ready = d.ready[1:]
		}
	}
	b.Resize(starts[len(pieces)])
	parallel.For(d.threads, len(pieces), func(_, i int) { pieces[i].store(b, starts[i], stride) })
	return nil
}

// store copies the points into b, from point first on.
func (p points) store(b *pointfile.Batch, first, stride int) {
	n := len(p.values) / stride
	for i := range n {
		b.Points[first+i] = [3]float64(p.values[i*stride:])
	}
	for slot, a := range b.Attributes {
		values := p.values[3+slot:]
		if a.Values.Type() == pointfile.Words {
			words := pointfile.Strings(a.Values)[first:]
			for i := range n {
				words[i] = p.words[int(values[i*stride])]
			}
			continue
		}
		column := hostmem.As[float64](a.Values.Bytes())[first:]
		for i := range n {
			column[i] = values[i*stride]
		}
	}
}

// parseBlocks makes more points ready. Threads take turns to read, and parse what they read.
func (d *decoder) parseBlocks() error {
	if d.blocks == nil {
		d.blocks = make([]block, blocksPerThread*parallel.Workers(d.threads, maxThreads))
	}
	var turn sync.Mutex
	taken := 0
	parallel.For(min(d.threads, maxThreads), len(d.blocks), func(_, _ int) {
		turn.Lock()
		if taken > 0 && d.blocks[taken-1].err != nil {
			turn.Unlock()
			return
		}
		b := &d.blocks[taken]
		taken++
		b.text, b.err = d.input.next(b.text)
		turn.Unlock()
		d.parse(b)
	})
	for i := range taken {
		if err := d.accept(&d.blocks[i]); err != nil {
			return err
		}
	}
	return nil
}

// accept takes the blocks in order, and checks what depends on those before.
func (d *decoder) accept(b *block) error {
	if errors.Is(b.err, io.EOF) {
		return d.finish()
	} else if b.err != nil {
		return locate(b.err, d.line+1)
	}
	for _, c := range b.counts {
		c.line, c.after = c.line+d.line, c.after+d.rows
		if d.count.line == 0 && c.after > 0 {
			return pointfile.AtLine(c.line, pointfile.ErrCorrupt, "expected %d values, but found 1; the row is damaged or the file truncated, so mend or delete it", len(d.columns))
		}
		if err := d.checkCount(c.after, c.line); err != nil {
			return err
		}
		d.count = c
	}
	d.line, d.rows, d.comments = d.line+b.lines, d.rows+int64(len(b.values)/d.stride()), d.comments+b.comments
	if b.fault != nil {
		if b.fault.Line = d.line; d.line == d.firstRow && d.names == nil && errors.Is(b.fault, pointfile.ErrCorrupt) {
			b.fault.Cause += fmt.Sprintf(" (if it is a title, give cloud.WithSkipLines(%d))", d.line)
		}
		return b.fault
	}
	if len(b.values) > 0 {
		d.ready = append(d.ready, b.points)
	}
	return nil
}

// checkCount compares the latest count with the rows that came after it. Too few mean that some
// were lost. More are all read, since people add rows and forget the count.
func (d *decoder) checkCount(rows int64, line int) error {
	found := rows - d.count.after
	if d.count.line == 0 || found == d.count.declared {
		return nil
	}
	cause := fmt.Sprintf("line %d declares %d points, but %d follow it", d.count.line, d.count.declared, found)
	if found < d.count.declared {
		return pointfile.AtLine(line, pointfile.ErrCorrupt, "%s; the file is truncated, or else correct the count", cause)
	}
	if !d.miscounted {
		d.header.Notes = append(d.header.Notes, cause+"; the count is ignored, and all are read")
		d.miscounted = true
	}
	return nil
}

func (d *decoder) finish() error {
	if err := d.checkCount(d.rows, d.line); err != nil {
		return err
	}
	if d.comments > 0 {
		d.header.Notes = append(d.header.Notes, fmt.Sprintf("comment lines among the rows were not read (%d)", d.comments))
	}
	return io.EOF
}
