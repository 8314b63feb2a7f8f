package survey

import (
	"cmp"
	"math"
	"slices"

	"github.com/golattice/go-lattice/internal/fault"
)

// Shard returns the files of the i-th of n parts, from 0, in ascending order. The parts are compact, have about
// as many points each, and depend only on the files. Plan must have been called.
func (s *Survey) Shard(i, n int) ([]int, error) {
	if i < 0 || i >= n {
		return nil, fault.New(fault.ErrArgument, "there is no shard %d among %d: they count from 0", i, n)
	}
	files := s.all()
	for n > 1 {
		first, second := s.cut(files, n/2, n)
		if i < n/2 {
			files, n = first, n/2
		} else {
			files, i, n = second, i-n/2, n-n/2
		}
	}
	slices.Sort(files)
	return files, nil
}

func (s *Survey) all() []int {
	files := make([]int, len(s.index.Files))
	for i := range files {
		files[i] = i
	}
	return files
}

// weight is about the points of a file, by its size if it has not been looked at.
func (f *file) weight() int64 {
	const usualBytes, most = 16, 1 << 36
	return min(cmp.Or(f.Points, f.Size/usualBytes), most) + 1
}

func (s *Survey) weight(files []int) (total int64) {
	for _, i := range files {
		total += s.index.Files[i].weight()
	}
	return total
}

// cut parts some files across their longer side, so that the first part is work for k of n workers. It reorders them.
func (s *Survey) cut(files []int, k, n int) (first, second []int) {
	middle := func(i, axis int) float64 { return s.index.Files[i].Bounds.middle(axis) }
	middles := empty
	for _, i := range files {
		if s.index.Files[i].Group != noGroup {
			middles = middles.hull(at(middle(i, 0), middle(i, 1)))
		}
	}
	axis := middles.longerAxis()
	// The tiles of one column differ a little in their middles, and must not be shuffled by that.
	step := max(s.usualLength(files, axis), slack)
	column := func(i int) float64 {
		if s.index.Files[i].Group == noGroup {
			return 0
		}
		return math.Round((middle(i, axis) - middles.Min[axis]) / step)
	}
	slices.SortFunc(files, func(i, j int) int {
		a, b := &s.index.Files[i], &s.index.Files[j]
		if a.Group != b.Group || a.Group == noGroup {
			return cmp.Or(a.Group-b.Group, i-j)
		}
		return cmp.Or(cmp.Compare(column(i), column(j)), cmp.Compare(middle(i, 1-axis), middle(j, 1-axis)), i-j)
	})
	wanted, count := float64(s.weight(files))*float64(k)/float64(n), 0
	for ; count < len(files) && float64(s.index.Files[files[count]].weight())/2 < wanted; count++ {
		wanted -= float64(s.index.Files[files[count]].weight())
	}
	if len(files) >= n { // no worker is idle while another has two files
		count = min(max(count, k), len(files)-(n-k))
	} else {
		count = min(max(count, len(files)-(n-k)), k)
	}
	return files[:count], files[count:]
}

// usualLength returns the median of the files' lengths along an axis.
func (s *Survey) usualLength(files []int, axis int) float64 {
	lengths := []float64{0}
	for _, i := range files {
		lengths = append(lengths, s.index.Files[i].Bounds.length(axis))
	}
	slices.Sort(lengths)
	return lengths[len(lengths)/2]
}

// batches cuts some files into compact sets that are done one after another. That bounds what is in the
// temporary file at one time, however large the survey. The files around a batch are decoded again.
func (s *Survey) batches(files []int) [][]int {
	const mostFiles, leastPoints = 256, 100_000_000
	n := min((len(files)+mostFiles-1)/mostFiles, int(s.weight(files)/leastPoints))
	if n <= 1 {
		return [][]int{files}
	}
	first, second := s.cut(files, n/2, n)
	return append(s.batches(first), s.batches(second)...)
}
