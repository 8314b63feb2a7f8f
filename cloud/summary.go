package cloud

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/pointfile"
)

// Summary describes the points of a file.
type Summary struct {
	Points int64
	// Coordinates has x, y and z, over the points for which all three are finite.
	Coordinates [3]Statistics
	Attributes  []Statistics
}

// Statistics describes the finite values of a column. With none, Min, Max and Mean are 0.
type Statistics struct {
	Name, Type     string
	Count          int64
	Min, Max, Mean float64

	// The sum is scaled so that it cannot overflow, and compensated.
	sum, lost float64
}

const sumScale = 0x1p-64

func (s *Statistics) add(v float64) {
	if s.Count++; s.Count == 1 {
		s.Min, s.Max = v, v
	} else if v < s.Min {
		s.Min = v
	} else if v > s.Max {
		s.Max = v
	}
	v = float64(v*sumScale) - s.lost
	sum := s.sum + v
	s.sum, s.lost = sum, sum-s.sum-v
}

func (s *Statistics) finish() {
	if s.Count > 0 {
		s.Mean = math.Min(math.Max(s.sum/float64(s.Count)/sumScale, s.Min), s.Max)
	}
	s.sum, s.lost = 0, 0
}

// Summarize reads the rest of the file, in memory that does not depend on its size.
func (r *Reader) Summarize(ctx context.Context) (*Summary, error) {
	s, b := newSummary(), pointfile.NewBatch(r.decoder.Header(), 0)
	s.add(b) // names the attributes, even if there are no points
	for r.err == nil && ctx.Err() == nil {
		b.Resize(0)
		if r.err = r.decoder.Decode(b, 1<<20/(3+len(b.Attributes))); r.err == nil {
			s.add(b)
		}
	}
	if r.err == nil {
		return nil, ctx.Err()
	}
	if !errors.Is(r.err, io.EOF) {
		return nil, r.named(r.err)
	}
	s.finish()
	return s, nil
}

// Summarize describes all the points. Here the parts may differ in their attributes, as a recording's frames can.
func (c Chunks) Summarize() (*Summary, error) {
	s := newSummary()
	err := c(func(part *Cloud) error {
		b, err := part.batch()
		if err != nil {
			return err
		}
		s.add(b)
		if len(s.Attributes) > pointfile.MaxAttributes {
			return fmt.Errorf("%w: the parts have more than %d attributes", ErrUnsupported, pointfile.MaxAttributes)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	s.finish()
	return s, nil
}

func newSummary() *Summary {
	s := &Summary{}
	for axis, name := range []string{"x", "y", "z"} {
		s.Coordinates[axis] = Statistics{Name: name, Type: pointfile.Float64.String()}
	}
	return s
}

func (s *Summary) finish() {
	for axis := range s.Coordinates {
		s.Coordinates[axis].finish()
	}
	for i := range s.Attributes {
		s.Attributes[i].finish()
	}
}

// of returns the statistics of an attribute, which is most likely at that column.
func (s *Summary) of(a pointfile.Attribute, column int) *Statistics {
	if column >= len(s.Attributes) || s.Attributes[column].Name != a.Name {
		column = slices.IndexFunc(s.Attributes, func(known Statistics) bool { return known.Name == a.Name })
	}
	if column < 0 {
		column = len(s.Attributes)
		s.Attributes = append(s.Attributes, Statistics{Name: a.Name, Type: a.Values.Type().String()})
	}
	return &s.Attributes[column]
}

func (s *Summary) add(b *pointfile.Batch) {
	s.Points += int64(len(b.Points))
	for _, p := range b.Points {
		if finitePoint(p) {
			for axis, v := range p {
				s.Coordinates[axis].add(v)
			}
		}
	}
	for column, a := range b.Attributes {
		statistics := s.of(a, column)
		for i := range b.Points {
			if v := a.Values.At(i); finite(v) {
				statistics.add(v)
			}
		}
	}
}
