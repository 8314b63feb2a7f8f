package segment

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
)

// stratum is the points of one source that have one label.
type stratum struct {
	*source
	label int32
	share float64 // of the crops, which have their centres here
}

// stratify divides a share of the crops so that nothing dominates. A source counts by the fourth root of its
// labelled area, whatever its density. A label counts by the square root of its part of the source, and then
// by the fourth root of what all the sources give it.
func stratify(sources []*source, share float64) (strata []stratum) {
	byLabel := map[int32]float64{}
	for _, s := range sources {
		labelled, all := s.points()
		weight := math.Pow(float64(len(s.blocks))*labelled/all, 0.25)
		for _, label := range slices.Sorted(maps.Keys(s.counts)) {
			strata = append(strata, stratum{s, label, weight * math.Sqrt(float64(s.counts[label])/labelled)})
			byLabel[label] += strata[len(strata)-1].share
		}
	}
	total := 0.0
	for i := range strata {
		strata[i].share /= math.Pow(byLabel[strata[i].label], 0.75)
		total += strata[i].share
	}
	for i := range strata {
		strata[i].share *= share / total
	}
	return strata
}

func (s *source) points() (labelled, all float64) {
	for _, n := range s.counts {
		labelled += float64(n)
	}
	for _, b := range s.blocks {
		all += float64(b.points)
	}
	return labelled, all
}

// centre picks a point to cut a crop around.
func (d *dataset) centre(r *rand.Rand) (*source, record) {
	i, left := 0, r.Float64()
	for ; i < len(d.strata)-1 && left >= d.strata[i].share; i++ {
		left -= d.strata[i].share
	}
	centres := d.strata[i].centres[d.strata[i].label]
	return d.strata[i].source, centres[r.IntN(len(centres))]
}

// classWeights raises to a power how rare each class is in the sources, as often as those are drawn.
func (d *dataset) classWeights(power float64) []float64 {
	shares := make([]float64, len(d.legend.classes))
	for _, s := range d.strata {
		labelled, _ := s.points()
		for class := range shares {
			shares[class] += s.share * float64(s.counts[int32(class)]) / labelled
		}
	}
	weights := slices.Repeat([]float64{1}, len(shares))
	for class, share := range shares {
		if share > 0 {
			weights[class] = math.Pow(slices.Max(shares)/share, power)
		}
	}
	return weights
}
