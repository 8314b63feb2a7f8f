package segment

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/codes"
	"github.com/golattice/go-lattice/internal/fault"
)

// ErrNoLabels marks a cloud that has no labels to learn from or to score against. Test for it with
// [errors.Is].
var ErrNoLabels = errors.New("no labels")

// Labels that are all 0 are how LAS says that there are none.
var errAllZero = fmt.Errorf("%w: no point of the cloud has a classification other than 0, or noise", ErrNoLabels)

var errNilCloud = fault.New(fault.ErrArgument, "the cloud is nil")

func labelsOf(c *cloud.Cloud) (cloud.Attribute, error) {
	if c == nil {
		return cloud.Attribute{}, errNilCloud
	}
	labels, err := c.Attribute("classification")
	if errors.Is(err, cloud.ErrNoAttribute) {
		err = fmt.Errorf("%w: the cloud has no attribute named classification, class or label, and no .label file", ErrNoLabels)
	}
	return labels, err
}

// Labels returns the index of each point's class, or -1 where its label is none of theirs, or it is noise or
// withheld. If several classes list no codes to read, each of those is read as it is written.
func Labels(c *cloud.Cloud, classes []artifact.Class) ([]int32, error) {
	return newLabelReader(classes).readAll(c)
}

// legend numbers the labels: first the classes, and then the sets of them that partial labels allow.
type legend struct {
	classes []artifact.Class
	sets    [][]int32
}

// newReader returns one for a survey with its own codes, which may be nil.
func (l *legend) newReader(own Codes) (*labelReader, error) {
	r := newLabelReader(l.classes)
	if r.codes = own; own != nil {
		r.rest = -1
	}
	for _, code := range slices.Sorted(maps.Keys(own)) {
		var set []int32
		for _, name := range own[code] {
			class := slices.IndexFunc(l.classes, func(c artifact.Class) bool { return strings.EqualFold(c.Name, name) })
			if class < 0 {
				return nil, fault.New(fault.ErrArgument, "code %d is %q, which is none of the classes %q", code, name, l.names())
			}
			set = append(set, int32(class))
		}
		r.index[code] = l.labelFor(slices.Compact(slices.Sorted(slices.Values(set))))
	}
	return r, nil
}

func (l *legend) names() (names []string) {
	for _, c := range l.classes {
		names = append(names, c.Name)
	}
	return names
}

func (l *legend) labelFor(set []int32) int32 {
	if len(set) == 1 {
		return set[0]
	}
	if len(set) == 0 || len(set) == len(l.classes) {
		return -1
	}
	i := slices.IndexFunc(l.sets, func(known []int32) bool { return slices.Equal(known, set) })
	if i < 0 {
		i, l.sets = len(l.sets), append(l.sets, set)
	}
	return int32(len(l.classes) + i)
}

// labelReader turns the codes in the chunks of one cloud into labels.
type labelReader struct {
	codes      Codes
	index      map[int]int32
	rest       int32 // the class of a code that is not listed
	vocabulary channels.Vocabulary
	// These say whether any point so far has a code other than 0, and a class.
	coded, classed bool
}

func newLabelReader(classes []artifact.Class) *labelReader {
	r := &labelReader{index: map[int]int32{}, rest: -1, vocabulary: codes.Vocabulary(classes)}
	for i, class := range classes {
		switch {
		case len(class.ReadFrom) > 0:
		case unlisted(classes) == 1:
			r.rest = int32(i)
		default:
			class.ReadFrom = []int{class.WriteAs}
		}
		for _, code := range class.ReadFrom {
			r.index[code] = int32(i)
		}
	}
	return r
}

func (r *labelReader) labelOf(label float64) int32 {
	code, whole := codes.Of(label)
	if !whole {
		return -1
	}
	if class, listed := r.index[code]; listed {
		return class
	}
	return r.rest
}

func (r *labelReader) read(c *cloud.Cloud) ([]int32, error) {
	labels, err := labelsOf(c)
	if err != nil {
		return nil, err
	}
	noise, classes := channels.NoiseOf(c, r.vocabulary), make([]int32, labels.Len())
	for i := range classes {
		if noise.Has(i) {
			classes[i] = -1
			continue
		}
		classes[i] = r.labelOf(labels.At(i))
		r.coded = r.coded || labels.At(i) != 0 || len(r.codes[0]) > 0
		r.classed = r.classed || classes[i] >= 0
	}
	return classes, nil
}

// readAll is for a whole cloud.
func (r *labelReader) readAll(c *cloud.Cloud) ([]int32, error) {
	labels, err := r.read(c)
	if err := cmp.Or(err, r.check()); err != nil {
		return nil, err
	}
	return labels, nil
}

// check reports a cloud in which nothing was labelled.
func (r *labelReader) check() error {
	switch {
	case !r.coded:
		return errAllZero
	case !r.classed:
		return fmt.Errorf("%w: no point of the cloud is labelled as one of the classes", ErrNoLabels)
	}
	return nil
}
