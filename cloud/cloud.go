// Package cloud holds point clouds, and reads and writes their files: PLY, PCD, LAS, LAZ,
// text, .npy and headerless scans. It knows nothing of networks.
//
// Coordinates are float64, because survey coordinates run into the millions,
// where a float32 steps by half a metre. Attributes keep the type that their
// file gave them, and have the same lower-case name in every format:
// intensity, classification, return_number, number_of_returns and so on.
package cloud

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/crs"
	"github.com/golattice/go-lattice/internal/pointfile"
	"github.com/golattice/go-lattice/store"
)

// Cloud is a list of points and their attributes.
type Cloud struct {
	// Points holds x, y and z in file order. Points that are not finite stay
	// in the list, so that row numbers match the file.
	Points [][3]float64
	// Attributes has one value for each point in each entry.
	Attributes []Attribute
	// Source describes the file that the cloud came from. For LAS and LAZ it also holds the
	// header, which writing LAS keeps, so copy it to a cloud that is made from this one.
	Source Source
}

// Source describes a file.
type Source struct {
	// Path is empty for a stream.
	Path   string
	Format Format
	// Detail is for people, as in "LAS 1.4, point format 6".
	Detail string
	// CoordinateSystem names that of a LAS or LAZ file, if it has one.
	CoordinateSystem string
	// Units are those that the file or [WithUnits] gives, and 0 where nothing does. A program
	// may set them. [Cloud.Units] checks and completes them.
	Units Units
	// Notes say what the file holds that was not read, and what was assumed.
	Notes []string
	// Channels is set if the classification holds the numbers of a network's channels. They would mean
	// other things in LAS, so such a cloud cannot be written as that.
	Channels bool

	store      store.Store // that has Path
	threads    int         // that it was read with
	survey     any
	view       pointfile.View
	system     crs.System // as the file declares it
	unitsGiven bool       // by WithUnits
}

// Attribute returns the attribute with the given name. The error lists the
// names that the cloud does have.
func (c *Cloud) Attribute(name string) (Attribute, error) {
	names := []string{"x", "y", "z"}
	for _, a := range c.Attributes {
		if a.name == name {
			if err := c.checkLength(a); err != nil {
				return Attribute{}, err
			}
			return a, nil
		}
		names = append(names, a.name)
	}
	return Attribute{}, fmt.Errorf("%w %q: the cloud has %q", ErrNoAttribute, name, names)
}

// Bytes returns the memory that the points and their attributes take.
func (c *Cloud) Bytes() int64 {
	const usualWordBytes = 48
	bytes := int64(len(c.Points)) * 3 * 8
	for _, a := range c.Attributes {
		if a.values != nil {
			bytes += int64(a.Len()) * int64(cmp.Or(a.values.Type().Size(), usualWordBytes))
		}
	}
	return bytes
}

func (c *Cloud) check() (err error) {
	if c == nil {
		return fmt.Errorf("%w: it is nil", ErrCorrupt)
	}
	for _, a := range c.Attributes {
		err = cmp.Or(err, c.checkLength(a))
	}
	return err
}

func (c *Cloud) checkLength(a Attribute) error {
	if a.values == nil || a.Len() != len(c.Points) {
		return fmt.Errorf("%w: attribute %q has %d values for %d points", ErrCorrupt, a.name, a.Len(), len(c.Points))
	}
	return nil
}

// With returns a cloud that has a in place of the attribute of that name, or else after
// the others. It shares its points and values with c.
func (c *Cloud) With(a Attribute) *Cloud {
	with := *c
	with.Source.Channels = c.Source.Channels && a.name != "classification"
	with.Attributes = slices.Clone(c.Attributes)
	if i := slices.IndexFunc(c.Attributes, func(old Attribute) bool { return old.name == a.name }); i >= 0 {
		with.Attributes[i] = a
	} else {
		with.Attributes = append(with.Attributes, a)
	}
	return &with
}

// Finite returns a copy of c without the points that have a NaN or infinite coordinate.
func (c *Cloud) Finite() (*Cloud, error) {
	var indices []int
	for i, p := range c.Points {
		if finitePoint(p) {
			indices = append(indices, i)
		}
	}
	return c.Select(indices)
}

// Select returns a copy of the points at the given indices, in that order.
func (c *Cloud) Select(indices []int) (*Cloud, error) {
	kept := &Cloud{Points: make([][3]float64, len(indices)), Source: c.Source}
	for i, index := range indices {
		if index < 0 || index >= len(c.Points) {
			return nil, fmt.Errorf("there is no point %d among %d", index, len(c.Points))
		}
		kept.Points[i] = c.Points[index]
	}
	for _, a := range c.Attributes {
		if err := c.checkLength(a); err != nil {
			return nil, err
		}
		kept.Attributes = append(kept.Attributes, Attribute{a.name, a.values.Pick(indices)})
	}
	return kept, nil
}

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

func finitePoint(p [3]float64) bool { return finite(p[0]) && finite(p[1]) && finite(p[2]) }

func fromBatch(b *pointfile.Batch, source Source) *Cloud {
	c := &Cloud{Points: b.Points, Source: source}
	for _, a := range b.Attributes {
		c.Attributes = append(c.Attributes, Attribute{a.Name, a.Values})
	}
	return c
}
