package detect

import (
	"maps"
	"slices"

	"github.com/golattice/go-lattice/artifact"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/detector"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/model"
)

// head is the settings of one, and the place of each of its parts among the graph's outputs.
type head struct {
	detector.Head
	parts map[string]int
}

// findHead checks that the graph has the outputs that the settings of a head need.
func (d *Detector) findHead(index int) (head, error) {
	h := head{d.settings.Heads[index], map[string]int{}}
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

// plane is an output as it is seen from above. Its places are the pixels of an image, or the cells of a sparse one.
type plane struct {
	*model.Tensor
	places, channels       int
	placeStep, channelStep int
}

func (p plane) at(channel, place int) float64 {
	return float64(p.Floats[channel*p.channelStep+place*p.placeStep])
}

// pixel returns x and y of a place.
func (p plane) pixel(place int) [2]float64 {
	if p.Stride != [3]int{} {
		return [2]float64{float64(p.Cells[place][1]), float64(p.Cells[place][2])}
	}
	return [2]float64{float64(place / p.Shape[3]), float64(place % p.Shape[3])}
}

// planes returns the parts of h, which all have the same places.
func (h head) planes(outputs []model.Tensor) (map[string]plane, error) {
	planes, places := map[string]plane{}, -1
	for part, at := range h.parts {
		p := plane{Tensor: &outputs[at]}
		switch shape := p.Shape; {
		case p.Stride != [3]int{} && len(h.Anchors) == 0:
			p.places, p.channels = shape[0], shape[1]
			p.placeStep, p.channelStep = p.channels, 1
		case len(shape) == 4 && shape[0] == 1:
			p.places, p.channels = shape[2]*shape[3], shape[1]
			p.placeStep, p.channelStep = 1, p.places
		}
		if p.channels == 0 || places >= 0 && p.places != places {
			return nil, fault.New(artifact.ErrCorrupt, "the detector's output %s has the shape %v, which does not fit its head", p.Name, p.Shape)
		}
		planes[part], places = p, p.places
	}
	return planes, nil
}
