package survey

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
)

// Two files on the same ground are strips of one flight, tiles with a buffer, or two dates of one place. These tell which.
const (
	day, week = 24 * 60 * 60, 7 * 24 * 60 * 60 // in seconds, as gps_time is
	// seasonDays is longer than the flights over one place take.
	seasonDays = 90
	// Of a file's ground, strips share up to about two thirds. Tiles that are cut on two grids share a quarter or more.
	mostly, partly = 0.8, 0.2
)

// isDate is false of a gps_time that counts the seconds of some week.
func isDate(time float64) bool { return time < 0 || time > week }

func headersApart(a, b *file) bool {
	return a.Day != 0 && b.Day != 0 && max(a.Day-b.Day, b.Day-a.Day) > seasonDays
}

// suspect reports whether only the points of two files can tell that they are one survey.
func (x *indexer) suspect(i, j int) bool {
	a, b := &x.index.Files[i], &x.index.Files[j]
	overlap := x.boundsOf(i).overlap(x.boundsOf(j))
	switch gap := math.Abs(a.Time - b.Time); {
	case i == j || overlap < partly || a.Fault != "" || b.Fault != "":
		return false
	case !a.hasHeader() || !b.hasHeader():
		return true
	case !isDate(a.Time) || !isDate(b.Time):
		return overlap >= mostly || headersApart(a, b)
	case gap > seasonDays*day:
		return true
	default:
		return overlap >= mostly && (gap > day || gap == 0 || headersApart(a, b))
	}
}

// judge says whether two files that are suspect are of two dates, or else why that cannot be told.
func (x *indexer) judge(i, j int) (twoDates bool, _ error) {
	a, b, p, q := &x.index.Files[i], &x.index.Files[j], x.sketches[i], x.sketches[j]
	covered, anew := p.sharedWith(q)
	timed := p.timed() && q.timed()
	dated := timed && isDate(p.first) && isDate(q.first)
	gap := max(p.first-q.last, q.first-p.last)
	switch {
	case covered >= partly && dated && gap > seasonDays*day:
		return true, nil
	case headersApart(a, b) && (!dated || gap <= 0) && (anew >= partly || covered >= mostly && anew > 0):
		return false, undecided(a, b, "cover the same ground, and were written months apart")
	case anew < mostly:
		return false, nil
	case timed && p.points == q.points && p.first == q.first && p.last == q.last:
		return false, undecided(a, b, "cover the same ground, and seem to be two versions of the same points")
	case timed && gap <= 0, dated && gap <= day, !p.sharesLineWith(q):
		return false, nil
	}
	return false, undecided(a, b, "cover the same ground, and may be two flight lines or two dates")
}

// byDate parts the files of one coordinate system by their dates, if any ground was surveyed twice.
func (x *indexer) byDate(ctx context.Context, files []int) ([][]int, error) {
	pairs, err := x.ofTwoDates(ctx, files)
	if err != nil || pairs == nil {
		return [][]int{files}, err
	}
	first, second := &x.index.Files[pairs[0][0]], &x.index.Files[pairs[0][1]]
	errMixed := undecided(first, second, "are two dates of one place, and the other files do not fall into such dates")
	sorted := slices.SortedStableFunc(slices.Values(files), func(i, j int) int { return cmp.Compare(x.timeOf(i), x.timeOf(j)) })
	var dates [][]int
	dateOf := map[int]int{}
	for k, i := range sorted {
		if !isDate(x.timeOf(i)) {
			return nil, errMixed
		}
		if k == 0 || x.timeOf(i)-x.timeOf(sorted[k-1]) > seasonDays*day {
			dates = append(dates, nil)
		}
		dateOf[i] = len(dates) - 1
		dates[dateOf[i]] = append(dates[dateOf[i]], i)
	}
	if slices.ContainsFunc(pairs, func(p [2]int) bool { return dateOf[p[0]] == dateOf[p[1]] }) {
		return nil, errMixed
	}
	for _, files := range dates {
		slices.Sort(files)
	}
	apart := math.Abs(x.timeOf(pairs[0][0])-x.timeOf(pairs[0][1])) / day
	x.note("the files are of %d dates, which are not mixed: %s", len(dates),
		fmt.Sprintf("%s and %s cover the same ground, %.0f days apart", first.Name, second.Name, apart))
	return dates, nil
}

func (x *indexer) timeOf(file int) float64 {
	if s := x.sketches[file]; s != nil && s.timed() {
		return s.first
	}
	return x.index.Files[file].Time
}

// ofTwoDates returns the pairs of files that are.
func (x *indexer) ofTwoDates(ctx context.Context, files []int) (pairs [][2]int, err error) {
	oneGroup := func(int) int { return 0 }
	t := x.treeOf(files, oneGroup)
	suspects := slices.DeleteFunc(slices.Clone(files), func(i int) bool {
		return !t.any(x.boundsOf(i), func(p place) bool { return x.suspect(i, p.file) })
	})
	if err := x.measure(ctx, suspects); err != nil {
		return nil, err
	}
	suspects = slices.DeleteFunc(suspects, func(i int) bool { return x.sketches[i] == nil })
	t = x.treeOf(suspects, oneGroup) // with their true bounds
	for _, i := range suspects {
		t.each(x.boundsOf(i), func(p place) bool {
			var twoDates bool
			if p.file > i && x.suspect(i, p.file) {
				twoDates, err = x.judge(i, p.file)
			}
			if twoDates {
				pairs = append(pairs, [2]int{i, p.file})
			}
			return err == nil
		})
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
	}
	return pairs, nil
}
