package model

import (
	"errors"
	"math"
	"slices"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/internal/codes"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/parallel"
)

// ErrClasses marks a model whose classes cannot be written as LAS classes. Test for it with [errors.Is].
var ErrClasses = errors.New("no LAS classes")

// Class returns the output channel that is greatest for point i, the first if several
// are, or -1 if its row has a NaN or has overflowed.
func (r *Result) Class(i int) int {
	if r.classesOnly {
		if class := r.Row(i)[0]; class >= 0 {
			return int(class)
		}
		return -1
	}
	best, greatest := 0, float32(math.Inf(-1))
	for channel, v := range r.Row(i) { // with no branch, since a point's class is hard to predict
		if v > greatest {
			best = channel
		}
		greatest = max(greatest, v)
	}
	if !(greatest <= math.MaxFloat32) {
		return -1
	}
	return best
}

// Confidence returns the probability of point i's class, by a softmax of its row, or NaN if it has none.
func (r *Result) Confidence(i int) float32 {
	class, row := r.Class(i), r.Row(i)
	switch {
	case r.classesOnly && len(row) > 1:
		return row[1]
	case r.classesOnly || class < 0:
		return float32(math.NaN())
	}
	sum := 0.0
	for _, v := range row {
		sum += math.Exp(float64(v) - float64(row[class]))
	}
	return float32(1 / sum)
}

// Classified returns c with the result's classes as its attribute "classification". All else is
// shared with c. A point with no class, such as noise, keeps the code that it had, or else gets 0.
//
// A cloud from LAS or LAZ also keeps what its producer knew. Only codes 0 and 1 and those that the model
// names are replaced, and not by a class that they belong to already. [WithKeep] changes that.
//
// A model with no classes gives the numbers of its channels. Those are no LAS classes, so they neither
// replace such classes, which is an [ErrClasses], nor can be written as LAS.
func (m *Model) Classified(c *cloud.Cloud, r *Result) (*cloud.Cloud, error) {
	if c == nil || r == nil || r.Channels != m.outputs[0].channels || len(r.Features) != len(c.Points)*r.Channels {
		return nil, fault.New(fault.ErrArgument, "the result is not this model's, for this cloud")
	}
	if err := m.checkCodes(c.Source); err != nil {
		return nil, err
	}
	v := m.verdictsOn(c, r)
	return m.withVerdicts(c, v, v.wide()), nil
}

var errNoClasses = fault.New(ErrClasses, "the model does not say what its output channels stand for, and their numbers "+
	"mean other things in LAS; name its classes with model.WithClasses, or keep its rows as they are")

// CheckFormat reports, before any work is done, why the model's classes could not be written in a format.
func (m *Model) CheckFormat(format cloud.Format) error {
	if !channels.IsLAS(format) {
		return nil
	}
	if len(m.settings.Classes) == 0 {
		return errNoClasses
	}
	for _, class := range m.settings.Classes {
		if class.WriteAs > math.MaxUint8 {
			return fault.New(ErrClasses, "%q is written as %d, and LAS holds no class above 255; write PLY, PCD or CSV, "+
				"or give each class a code with model.WithClasses", class.Name, class.WriteAs)
		}
	}
	return nil
}

func (m *Model) checkCodes(from cloud.Source) error {
	if channels.IsLAS(from.Format) && len(m.settings.Classes) == 0 && m.keep == nil {
		return errNoClasses
	}
	return nil
}

// verdicts is what is written of each point's row. The confidences are nil unless they were asked for.
type verdicts struct {
	codes       []uint32
	confidences []float32
}

func (m *Model) newVerdicts(points int) verdicts {
	v := verdicts{codes: make([]uint32, points)}
	if m.confidence {
		v.confidences = make([]float32, points)
	}
	return v
}

func (v verdicts) wide() bool { return slices.ContainsFunc(v.codes, needsWords) }

func (m *Model) verdictsOn(c *cloud.Cloud, r *Result) verdicts {
	keeps := codes.Keep(m.keep)
	if m.keep == nil && channels.IsLAS(c.Source.Format) {
		keeps = codes.KeepKnown(m.settings.Classes)
	}
	old := channels.Optional(c, "classification")
	v := m.newVerdicts(len(c.Points))
	parallel.Ranges(m.threads(), len(c.Points), pointsInJob, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			code, known := 0, false
			if old.Present() {
				code, known = codes.Of(old.At(i))
				known = known && code >= 0
			}
			switch class := r.Class(i); {
			case known && (class < 0 || keeps(code, class)):
				v.codes[i] = uint32(code)
			case class >= 0:
				v.codes[i] = m.code(class)
			}
			if m.confidence {
				v.confidences[i] = r.Confidence(i)
			}
		}
	})
	return v
}

func (m *Model) code(class int) uint32 {
	if classes := m.settings.Classes; len(classes) > 0 {
		return uint32(classes[class].WriteAs)
	}
	return uint32(class)
}

func needsWords(code uint32) bool { return code > math.MaxUint8 }

// withVerdicts stores the codes as bytes, unless they are wide or the model's own could be.
func (m *Model) withVerdicts(c *cloud.Cloud, v verdicts, wide bool) *cloud.Cloud {
	for class := range m.classes {
		wide = wide || needsWords(m.code(class))
	}
	classes := cloud.NewAttribute("classification", v.codes)
	if !wide {
		narrow := make([]uint8, len(v.codes))
		for i, code := range v.codes {
			narrow[i] = uint8(code)
		}
		classes = cloud.NewAttribute("classification", narrow)
	}
	classified := c.With(classes)
	if m.confidence {
		classified = classified.With(cloud.NewAttribute("confidence", v.confidences))
	}
	classified.Source.Channels = len(m.settings.Classes) == 0
	return classified
}
