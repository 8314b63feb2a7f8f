package cloud

import (
	"io"
	"slices"

	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/pointfile"
	"github.com/golattice/go-lattice/store"
)

// Scratch is room for bytes, such as an empty temporary file.
type Scratch interface {
	io.Writer
	io.ReaderAt
}

// Kept returns the same chunks, but decodes them only once: later passes read a copy in scratch. Chunks that are
// as quick to read again, as those of a local LAS file are, take no room there. It is not safe for concurrent use.
func (c Chunks) Kept(scratch Scratch) Chunks {
	k := &keeper{scratch: scratch}
	return func(visit func(*Cloud) error) error {
		if k.whole {
			return k.replay(visit)
		}
		k.parts = nil
		keeps := true
		err := c(func(part *Cloud) error {
			if keeps = keeps && worthKeeping(part); keeps {
				if err := k.add(part); err != nil {
					return err
				}
			}
			return visit(part)
		})
		k.whole = keeps && err == nil
		return err
	}
}

func worthKeeping(c *Cloud) bool {
	if c.check() != nil || slices.ContainsFunc(c.Attributes, func(a Attribute) bool { return !a.values.Type().IsNumber() }) {
		return false
	}
	return c.Source.Format == LAZ || c.Source.Format == Text || store.IsURL(c.Source.Path)
}

type keeper struct {
	scratch Scratch
	size    int64
	parts   []keptPart
	whole   bool
}

// keptPart is a chunk whose columns lie one after another, from an offset on.
type keptPart struct {
	offset  int64
	points  int
	columns []pointfile.Declaration
	source  Source
}

func columnsOf(c *Cloud) [][]byte {
	columns := [][]byte{hostmem.As[byte](c.Points)}
	for _, a := range c.Attributes {
		columns = append(columns, a.values.Bytes())
	}
	return columns
}

func (k *keeper) add(c *Cloud) error {
	part := keptPart{offset: k.size, points: len(c.Points), source: c.Source}
	for _, a := range c.Attributes {
		part.columns = append(part.columns, pointfile.Declaration{Name: a.name, Type: a.values.Type()})
	}
	k.parts = append(k.parts, part)
	for _, column := range columnsOf(c) {
		n, err := k.scratch.Write(column)
		if k.size += int64(n); err != nil {
			return err
		}
	}
	return nil
}

func (k *keeper) replay(visit func(*Cloud) error) error {
	for _, part := range k.parts {
		c := &Cloud{Points: make([][3]float64, part.points), Source: part.source}
		for _, d := range part.columns {
			c.Attributes = append(c.Attributes, Attribute{d.Name, d.Type.Zeros(part.points)})
		}
		from := io.NewSectionReader(k.scratch, part.offset, k.size-part.offset)
		for _, column := range columnsOf(c) {
			if _, err := io.ReadFull(from, column); err != nil {
				return err
			}
		}
		if err := visit(c); err != nil {
			return err
		}
	}
	return nil
}
