package detect

import (
	"maps"
	"slices"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/backend/detection"
	"github.com/golattice/go-lattice/internal/detector"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/op"
)

// head is the settings of one, and the place of each of its parts among the graph's outputs.
type head struct {
	detector.Head
	parts map[string]int
	// A candidate brings the values of these parts along, in this order. On cells, their x and y follow.
	brought []string
	values  map[string][2]int // where those of each part start and end
	width   int
}

func (h *head) scores() string {
	if len(h.Anchors) > 0 {
		return detector.AnchorScores
	}
	return detector.CenterScores
}

func (h *head) anchors() int { return max(len(h.Anchors), 1) }

// findHead checks that the graph has the outputs that the settings of a head need.
func (d *Detector) findHead(index int) (head, error) {
	h := head{Head: d.settings.Heads[index], parts: map[string]int{}, values: map[string][2]int{}}
	anchors, code := len(h.Anchors), d.codeSize()
	// Each part may have any of these channels. With 0 it may be absent.
	allowed := map[string]func(channels int) bool{
		detector.AnchorScores: among(anchors * len(h.Labels)),
		detector.AnchorBoxes:  among(anchors*code, anchors*(code+2)),
		detector.Direction:    func(channels int) bool { return channels%anchors == 0 },
	}
	if anchors == 0 {
		allowed = map[string]func(int) bool{detector.CenterScores: among(len(h.Labels))}
		for part, channels := range detector.CenterChannels {
			allowed[part] = among(channels)
		}
		allowed[detector.Velocity] = among(0, detector.CenterChannels[detector.Velocity])
		if d.settings.Boxes.Rectifiers == nil {
			delete(allowed, detector.IoU)
		}
	}
	for _, part := range slices.Sorted(maps.Keys(allowed)) {
		name, channels := detector.OutputName(index, part), 0
		if at := slices.IndexFunc(d.outputs, func(o graph.Output) bool { return o.Name == name }); at >= 0 {
			h.parts[part], channels = at, d.outputs[at].Channels
		}
		if !allowed[part](channels) {
			return h, fault.New(artifact.ErrCorrupt, "the detector's output %s is missing, or its %d channels do not fit the settings", name, channels)
		}
		if channels > 0 && part != h.scores() {
			end := h.width + channels/h.anchors()
			h.brought, h.values[part], h.width = append(h.brought, part), [2]int{h.width, end}, end
		}
	}
	return h, nil
}

func among(counts ...int) func(int) bool {
	return func(n int) bool { return slices.Contains(counts, n) }
}

// codeSize is the channels of an anchor's box, before any velocity.
func (d *Detector) codeSize() int {
	if d.settings.Boxes.SinCos {
		return 8
	}
	return 7
}

// entry returns the planes of h, which all have the same places. Those are the pixels of an image, or the cells of a sparse one.
func (d *decoder) entry(s *op.Scratch, h *head) (e detection.Head, _ error) {
	scores := d.values[h.parts[h.scores()]]
	e.Anchors = h.anchors()
	for i, part := range append([]string{h.scores()}, h.brought...) {
		y := d.values[h.parts[part]]
		p, places := detection.Plane{Data: s.Contiguous(s.As(y, backend.Float32))}, 0
		switch shape := y.Dims(); {
		case y.Support() != nil && len(h.Anchors) == 0:
			places, p.Channels = shape[0], shape[1]
			p.PlaceStep, p.ChannelStep = p.Channels, 1
		case len(shape) == 4 && shape[0] == 1:
			places, p.Channels = shape[2]*shape[3], shape[1]/e.Anchors
			p.PlaceStep, p.ChannelStep = 1, places
		}
		output := d.outputs[h.parts[part]]
		if p.Channels == 0 || p.Channels*e.Anchors != output.Channels || i > 0 && places != e.Places {
			return e, fault.New(artifact.ErrCorrupt, "the detector's output %s has the shape %v, which does not fit its head", output.Name, y.Dims())
		}
		if i == 0 {
			e.Scores, e.Places = p, places
		} else {
			e.Parts = append(e.Parts, p)
		}
	}
	if on := scores.Support(); on != nil {
		xy := s.MatrixOf(backend.Float32, e.Places, 2, func(dst backend.Matrix) error {
			return s.Backend().Pointwise(dst, on.Cells().Coords().Columns(1, 2), backend.Epilogue{})
		})
		e.Parts = append(e.Parts, detection.Plane{Data: xy.Data(), Channels: 2, PlaceStep: 2, ChannelStep: 1})
	}
	return e, s.Err
}

// candidate is a score that is among the best, before its box has been worked out.
type candidate struct {
	detection.Candidate
	head  *head
	shape []int // of the head's scores
}

func (c *candidate) label() int { return c.head.Labels[c.Class] }

// part is empty if the head lacks it.
func (c *candidate) part(name string) []float32 {
	span := c.head.values[name]
	return c.Values[span[0]:span[1]]
}

// pixel returns x and y of the place.
func (c *candidate) pixel() [2]float64 {
	if xy := c.Values[c.head.width:]; len(xy) > 0 {
		return [2]float64{float64(xy[0]), float64(xy[1])}
	}
	return [2]float64{float64(c.Place / c.shape[3]), float64(c.Place % c.shape[3])}
}
