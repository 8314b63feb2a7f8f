package segment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/model"
)

// Score compares a model's classes with the labels of points. The zero value is ready for use.
type Score struct {
	Classes []artifact.Class
	// Confusion counts points by their label, and then by the class that they were given.
	Confusion [][]int64
	// Ignored counts the points whose label is none of the classes, and those that were no input, such as noise.
	Ignored int64
	// Notes says what had to be assumed about the cloud that was added last.
	Notes []string
}

// Add runs m on a labelled cloud, and counts its points by m's own classes.
func (s *Score) Add(ctx context.Context, m *model.Model, c *cloud.Cloud) error {
	return s.AddChunks(ctx, m, c.Chunks())
}

// AddChunks is [Score.Add] for a cloud of any size. After an error the score is as it was.
func (s *Score) AddChunks(ctx context.Context, m *model.Model, chunks cloud.Chunks) error {
	classes := m.Metadata().Classes
	switch {
	case len(classes) == 0:
		return fault.New(fault.ErrArgument, "the model does not say which labels its output channels stand for: "+
			"list them in order with model.WithClasses")
	case s.Confusion != nil && len(s.Confusion) != len(classes):
		return fault.New(fault.ErrShape, "the score is of %d classes, but the model has %d", len(s.Confusion), len(classes))
	case chunks == nil:
		return fault.New(fault.ErrArgument, "the chunks are nil")
	}
	if err := checkLabelled(chunks, classes); err != nil {
		return err
	}
	own, err := scoreOf(ctx, m, chunks)
	if err == nil && own.Points() == 0 {
		err = fmt.Errorf("%w: the model gave none of the labelled points a class", ErrNoLabels)
	}
	if err == nil {
		s.join(own)
	}
	return err
}

// checkLabelled reads only as far as the first labels.
func checkLabelled(chunks cloud.Chunks, classes []artifact.Class) error {
	reader, found := newLabelReader(classes), errors.New("found")
	err := chunks(func(c *cloud.Cloud) error {
		if _, err := reader.read(c); err != nil || reader.check() != nil {
			return err
		}
		return found
	})
	if errors.Is(err, found) {
		return nil
	}
	return cmp.Or(err, reader.check())
}

func scoreOf(ctx context.Context, m *model.Model, chunks cloud.Chunks) (*Score, error) {
	result, err := m.PredictTiled(ctx, chunks, model.TileOptions{})
	if err != nil {
		return nil, err
	}
	defer result.Close()
	classes := m.Metadata().Classes
	s := &Score{Classes: classes, Notes: slices.Concat(result.Source.Notes, result.Notes)}
	reader := newLabelReader(classes)
	for range classes {
		s.Confusion = append(s.Confusion, make([]int64, len(classes)))
	}
	return s, result.Each(func(part *cloud.Cloud, r *model.Result) error {
		labels, err := reader.read(part)
		for i, label := range labels {
			if class := r.Class(i); label >= 0 && class >= 0 {
				s.Confusion[label][class]++
			} else {
				s.Ignored++
			}
		}
		return err
	})
}

func (s *Score) join(other *Score) {
	if s.Confusion == nil {
		*s = *other
		return
	}
	for label, row := range other.Confusion {
		for class, n := range row {
			s.Confusion[label][class] += n
		}
	}
	s.Ignored += other.Ignored
	s.Notes = other.Notes
}

// Points returns the number that were counted.
func (s *Score) Points() (total int64) {
	for _, row := range s.Confusion {
		for _, n := range row {
			total += n
		}
	}
	return total
}

// Accuracy returns the share of the points that were given their own class.
func (s *Score) Accuracy() float64 {
	var right int64
	for i, row := range s.Confusion {
		right += row[i]
	}
	return float64(right) / float64(max(s.Points(), 1))
}

// IoU returns a class's intersection over union, or false if no point has it or was given it.
func (s *Score) IoU(class int) (float64, bool) {
	both := s.Confusion[class][class]
	either := -both
	for other, row := range s.Confusion {
		either += row[class] + s.Confusion[class][other]
	}
	return float64(both) / float64(max(either, 1)), either > 0
}

// MeanIoU returns the mean over the classes that have one.
func (s *Score) MeanIoU() float64 {
	sum, count := 0.0, 0
	for class := range s.Confusion {
		if iou, ok := s.IoU(class); ok {
			sum, count = sum+iou, count+1
		}
	}
	return sum / float64(max(count, 1))
}

// IoUByName returns the IoU of each class that has one.
func (s *Score) IoUByName() map[string]float64 {
	all := map[string]float64{}
	for i, class := range s.Classes {
		if iou, ok := s.IoU(i); ok {
			all[class.Name] = iou
		}
	}
	return all
}
