package cloud

import (
	"fmt"
	"slices"

	"github.com/golattice/go-lattice/internal/pointfile"
)

// batches is chunks in the form that the formats take, and checked.
type batches struct {
	chunks Chunks
	source Source // of the last chunk
}

// Each implements pointfile.Batches.
func (all *batches) Each(visit func(*pointfile.Batch) error) error {
	var first []pointfile.Declaration
	seen := false
	err := all.chunks(func(c *Cloud) error {
		b, err := c.batch()
		if err != nil {
			return err
		}
		var declared []pointfile.Declaration
		for _, a := range b.Attributes {
			declared = append(declared, pointfile.Declaration{Name: a.Name, Type: a.Values.Type()})
		}
		if seen && !slices.Equal(declared, first) {
			return fmt.Errorf("%w: one chunk has the attributes %v, and another has %v", ErrCorrupt, first, declared)
		}
		first, seen, all.source = declared, true, c.Source
		return visit(b)
	})
	if err == nil && !seen {
		return visit(&pointfile.Batch{})
	}
	return err
}

func (all *batches) join() (joined *pointfile.Batch, err error) {
	err = all.Each(func(b *pointfile.Batch) error {
		if joined == nil {
			joined = &pointfile.Batch{}
			for _, a := range b.Attributes {
				joined.Attributes = append(joined.Attributes, pointfile.Attribute{Name: a.Name, Values: a.Values.Type().NewColumn(0)})
			}
		}
		joined.Append(b)
		return nil
	})
	return joined, err
}

func (c *Cloud) batch() (*pointfile.Batch, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	b, taken := &pointfile.Batch{Points: c.Points, Survey: c.Source.survey, Threads: c.Source.threads}, map[string]bool{"": true, "x": true, "y": true, "z": true}
	b.View = c.Source.view
	b.View.Units = c.Source.Units.forHeader()
	for _, a := range c.Attributes {
		if taken[a.name] {
			return nil, fmt.Errorf("%w: an attribute is named %q; each needs a name of its own, other than x, y and z", ErrCorrupt, a.name)
		}
		b.Attributes, taken[a.name] = append(b.Attributes, pointfile.Attribute{Name: a.name, Values: a.values}), true
	}
	return b, nil
}
