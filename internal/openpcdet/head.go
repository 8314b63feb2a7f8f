package openpcdet

import (
	"slices"

	"github.com/golattice/go-lattice/internal/detector"
)

func (b *builder) head(model *section, kind string) head {
	s := model.section("DENSE_HEAD")
	defer s.done("LOSS_CONFIG")
	if optional(s, "CLASS_AGNOSTIC", false) && len(b.Classes) > 1 {
		s.refuse("CLASS_AGNOSTIC", "gives boxes no class, and is not implemented")
	}
	switch kind {
	case "CenterPoint":
		s.choice("NAME", "CenterHead")
		return b.centerHead(s)
	case "VoxelNeXt":
		s.choice("NAME", "VoxelNeXtHead")
		return b.voxelNeXtHead(s)
	}
	b.readAnchorSelection(model.section("POST_PROCESSING"))
	if s.choice("NAME", "AnchorHeadSingle", "AnchorHeadMulti") == "AnchorHeadMulti" {
		return b.multiHead(s)
	}
	return b.singleHead(s)
}

// labelsOf leaves out the names that are no class.
func (b *builder) labelsOf(names []string) (labels []int) {
	for _, name := range names {
		if label := slices.Index(b.Classes, name); label >= 0 {
			labels = append(labels, label)
		}
	}
	return labels
}

// The keys of NMS_CONFIG.
const (
	overlapKey = "NMS_THRESH"
	beforeKey  = "NMS_PRE_MAXSIZE"
	afterKey   = "NMS_POST_MAXSIZE"
)

// readSuppression reads the settings that all classes share.
func (b *builder) readSuppression(nms *section, within detector.Scope) {
	b.Boxes.Within = within
	b.Boxes.Suppression = []detector.Suppression{{
		Overlap: required[float64](nms, overlapKey),
		Before:  required[int](nms, beforeKey),
		After:   required[int](nms, afterKey),
	}}
	checkLimits(nms, b.Boxes.Suppression[0].Before, b.Boxes.Suppression[0].After)
}

// readClassSuppression reads lists with an entry for each class.
func (b *builder) readClassSuppression(nms *section) {
	overlaps := forEachClass[float64](b, nms, overlapKey)
	before := forEachClass[int](b, nms, beforeKey)
	after := forEachClass[int](b, nms, afterKey)
	b.Boxes.Within = detector.EachClass
	for i, overlap := range overlaps {
		b.Boxes.Suppression = append(b.Boxes.Suppression, detector.Suppression{Overlap: overlap, Before: before[i], After: after[i]})
		checkLimits(nms, before[i], after[i])
	}
}

// checkLimits refuses 0, which a stored detector takes for no limit.
func checkLimits(nms *section, before, after int) {
	if min(before, after) < 1 {
		nms.fail(beforeKey, "and %s must be positive", afterKey)
	}
}

// forEachClass returns a list with an entry for each class, even after an error.
func forEachClass[T any](b *builder, s *section, key string) []T {
	values := required[[]T](s, key)
	if len(values) < len(b.Classes) {
		s.fail(key, "must have an entry for each of the %d classes", len(b.Classes))
		return make([]T, len(b.Classes))
	}
	return values[:len(b.Classes)]
}
