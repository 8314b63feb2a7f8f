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
	// Allowed and Disallowed count the points whose labels allow several classes, by the class that they were
	// given. Such a point is right under any of them, but adds to no intersection.
	Allowed, Disallowed []int64
	// Ignored counts the points whose label is none of the classes, and those that were no input, such as noise.
	Ignored int64
	// Notes says what had to be assumed about the cloud that was added last.
	Notes []string
	// Observe, if it is set, is told of each point that has a class, and whether its label rules that out.
	Observe func(point [3]float64, class int, wrong bool)

	bins [confidenceBins]bin
}

const confidenceBins = 15

// bin sums the points whose confidence is about the same.
type bin struct{ points, confidence, right float64 }

// Add runs m on a labelled cloud, and counts its points by m's own classes.
func (s *Score) Add(ctx context.Context, m *model.Model, c *cloud.Cloud) error {
	return s.AddChunks(ctx, m, c.Chunks())
}

// AddChunks is [Score.Add] for a cloud of any size. After an error the score is as it was.
func (s *Score) AddChunks(ctx context.Context, m *model.Model, chunks cloud.Chunks) error {
	return s.AddSurvey(ctx, m, Survey{Chunks: chunks})
}

// AddSurvey is [Score.AddChunks] for a cloud with codes of its own.
func (s *Score) AddSurvey(ctx context.Context, m *model.Model, survey Survey) error {
	classes := m.Metadata().Classes
	switch {
	case len(classes) == 0:
		return fault.New(fault.ErrArgument, "the model does not say which labels its output channels stand for: "+
			"list them in order with model.WithClasses")
	case s.Confusion != nil && len(s.Confusion) != len(classes):
		return fault.New(fault.ErrShape, "the score is of %d classes, but the model has %d", len(s.Confusion), len(classes))
	case survey.Chunks == nil:
		return fault.New(fault.ErrArgument, "the chunks are nil")
	}
	if err := checkLabelled(survey, classes); err != nil {
		return err
	}
	own, err := scoreOf(ctx, m, survey, s.Observe)
	if err == nil && own.Points() == 0 {
		err = fmt.Errorf("%w: the model gave none of the labelled points a class", ErrNoLabels)
	}
	if err != nil {
		return err
	}
	return s.Merge(own)
}

// checkLabelled reads only as far as the first labels.
func checkLabelled(survey Survey, classes []artifact.Class) error {
	reader, err := (&legend{classes: classes}).newReader(survey.Codes)
	if err != nil {
		return err
	}
	found := errors.New("found")
	err = survey.Chunks(func(c *cloud.Cloud) error {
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

func scoreOf(ctx context.Context, m *model.Model, survey Survey, observe func([3]float64, int, bool)) (*Score, error) {
	labels := legend{classes: m.Metadata().Classes}
	reader, err := labels.newReader(survey.Codes)
	if err != nil {
		return nil, err
	}
	result, err := m.PredictTiled(ctx, survey.Chunks, model.TileOptions{})
	if err != nil {
		return nil, err
	}
	defer result.Close()
	s := &Score{Notes: slices.Concat(result.Source.Notes, result.Notes)}
	s.start(labels.classes)
	err = result.Each(func(part *cloud.Cloud, r *model.Result) error {
		read, err := reader.read(part)
		for i, label := range read {
			class := r.Class(i)
			wrong := s.count(label, class, r.Confidence(i), labels.sets)
			if observe != nil && class >= 0 {
				observe(part.Points[i], class, wrong)
			}
		}
		return err
	})
	if sum(s.Allowed)+sum(s.Disallowed) > 0 {
		clear(s.bins[:]) // the points with one class are no fair sample of this survey's
	}
	return s, err
}

func (s *Score) start(classes []artifact.Class) {
	s.Classes, s.Allowed, s.Disallowed = classes, make([]int64, len(classes)), make([]int64, len(classes))
	for range classes {
		s.Confusion = append(s.Confusion, make([]int64, len(classes)))
	}
}

func (s *Score) count(label int32, class int, confidence float32, sets [][]int32) (wrong bool) {
	switch set := int(label) - len(s.Classes); {
	case label < 0 || class < 0:
		s.Ignored++
		return false
	case set >= 0 && slices.Contains(sets[set], int32(class)):
		s.Allowed[class]++
		return false
	case set >= 0:
		s.Disallowed[class]++
		return true
	}
	s.Confusion[label][class]++
	b := &s.bins[min(int(confidence*confidenceBins), confidenceBins-1)]
	b.points, b.confidence = b.points+1, b.confidence+float64(confidence)
	if int(label) == class {
		b.right++
	}
	return int(label) != class
}

// Merge adds the counts of another score, which must be of the same classes.
func (s *Score) Merge(other *Score) error {
	if other == nil || s.Confusion != nil && len(s.Confusion) != len(other.Confusion) {
		return fault.New(fault.ErrShape, "the other score is not of these %d classes", len(s.Confusion))
	}
	if s.Confusion == nil {
		s.start(other.Classes)
	}
	for label, row := range other.Confusion {
		addTo(s.Confusion[label], row)
	}
	s.Allowed, s.Disallowed = addTo(s.Allowed, other.Allowed), addTo(s.Disallowed, other.Disallowed)
	for i, b := range other.bins {
		s.bins[i] = bin{s.bins[i].points + b.points, s.bins[i].confidence + b.confidence, s.bins[i].right + b.right}
	}
	s.Ignored += other.Ignored
	s.Notes = other.Notes
	return nil
}

func addTo(counts, more []int64) []int64 {
	counts = append(counts, make([]int64, max(len(more)-len(counts), 0))...)
	for i, n := range more {
		counts[i] += n
	}
	return counts
}

func sum(counts []int64) (total int64) {
	for _, n := range counts {
		total += n
	}
	return total
}
