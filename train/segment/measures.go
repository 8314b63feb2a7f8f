package segment

import "math"

// Points returns the number that were counted.
func (s *Score) Points() int64 {
	total := sum(s.Allowed) + sum(s.Disallowed)
	for _, row := range s.Confusion {
		total += sum(row)
	}
	return total
}

// Accuracy returns the share of the points that were given a class that their label allows.
func (s *Score) Accuracy() float64 {
	right := sum(s.Allowed)
	for i, row := range s.Confusion {
		right += row[i]
	}
	return float64(right) / float64(max(s.Points(), 1))
}

// CalibrationError returns how far the model's confidence is from how often it is right: the mean gap, over 15
// ranges of confidence. It leaves out the clouds with partial labels, and returns false if that is all of them.
func (s *Score) CalibrationError() (float64, bool) {
	var gap, points float64
	for _, b := range s.bins {
		gap, points = gap+math.Abs(b.confidence-b.right), points+b.points
	}
	return gap / max(points, 1), points > 0
}

// MeanOverClouds returns, by name, each class's mean IoU over the scores in which some point is labelled as it.
func MeanOverClouds(scores []*Score) map[string]float64 {
	means, counts := map[string]float64{}, map[string]float64{}
	for _, s := range scores {
		for i, class := range s.Classes {
			if iou, _ := s.IoU(i); sum(s.Confusion[i]) > 0 {
				means[class.Name] += iou
				counts[class.Name]++
			}
		}
	}
	for name, n := range counts {
		means[name] /= n
	}
	return means
}

// IoU returns a class's intersection over union, or false if no point has it or was given it, or only partial labels have it.
func (s *Score) IoU(class int) (float64, bool) {
	both := s.Confusion[class][class]
	either := -both
	if s.Disallowed != nil {
		either += s.Disallowed[class]
	}
	for other, row := range s.Confusion {
		either += row[class] + s.Confusion[class][other]
	}
	// Where a class is only ever one of several that are allowed, it could never score above 0.
	unknown := s.Allowed != nil && s.Allowed[class] > 0 && sum(s.Confusion[class]) == 0
	return float64(both) / float64(max(either, 1)), either > 0 && !unknown
}

// MeanIoU returns the mean over the classes that have one.
func (s *Score) MeanIoU() float64 {
	total, count := 0.0, 0
	for class := range s.Confusion {
		if iou, ok := s.IoU(class); ok {
			total, count = total+iou, count+1
		}
	}
	return total / float64(max(count, 1))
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
