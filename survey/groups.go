package survey

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/golattice/go-lattice/cloud"
)

// near is a distance beyond the halo of a model for surveys.
const near = 500

// group decides which files are one cloud.
func (x *indexer) group(ctx context.Context) error {
	x.index.Notes = nil
	var files []int
	for i := range x.index.Files {
		f := &x.index.Files[i]
		if f.Group = noGroup; f.Bounds.usable() {
			files = append(files, i)
		} else if f.Pipe {
			x.note("%s is run alone, because a pipe can be read only once", f.Name)
		}
	}
	groups := [][]int{files}
	if x.options.Grouping == Decide {
		systems, err := x.bySystem(x.withoutScans(files))
		if err != nil {
			return err
		}
		groups = nil
		for _, files := range systems {
			dates, err := x.byDate(ctx, files)
			if err != nil {
				return err
			}
			groups = append(groups, dates...)
		}
	}
	for number, files := range groups {
		if len(files) < 2 {
			continue
		}
		for _, i := range files {
			x.index.Files[i].Group = number
		}
		said := "are one survey: each gets its halo from its neighbours"
		t := x.treeOf(files, func(int) int { return number })
		if !slices.ContainsFunc(files, func(i int) bool { return t.any(x.boundsOf(i).grown(near), func(p place) bool { return p.file != i }) }) {
			said = "lie far apart"
		}
		x.note("%d files%s %s", len(files), x.naming(files, len(groups) > 1), said)
	}
	return nil
}

func (x *indexer) note(format string, args ...any) {
	x.index.Notes = append(x.index.Notes, fmt.Sprintf(format, args...))
}

// naming tells one of several groups from the others.
func (x *indexer) naming(files []int, several bool) string {
	if !several {
		return ""
	}
	return fmt.Sprintf(", from %s to %s,", x.index.Files[files[0]].Name, x.index.Files[files[len(files)-1]].Name)
}

func (x *indexer) treeOf(files []int, group func(file int) int) tree {
	places := make([]place, 0, len(files))
	for _, i := range files {
		if b := x.boundsOf(i); b.usable() {
			places = append(places, place{b, i, group(i)})
		}
	}
	return newTree(places)
}

func undecided(a, b *file, why string) error {
	return fmt.Errorf("%w: %s and %s %s; take each alone with survey.Separate, or all as one cloud with survey.Together",
		ErrUndecided, a.Name, b.Name, why)
}

// atOrigin reports whether a file seems to be measured from a place of its own, such as its sensor.
func (x *indexer) atOrigin(file int) bool {
	f := &x.index.Files[file]
	size := math.Hypot(f.Bounds.length(0), f.Bounds.length(1))
	if !f.Bounds.usable() || x.index.Systems[f.System].Digest != "" {
		return false
	}
	if !f.hasHeader() { // as a room or an object, which may have been moved to its corner
		const sensorRange = 200
		return f.Bounds.grown(max(size, sensorRange)).holds(at(0, 0))
	}
	// A survey may start at 0 too, but a sensor sees to both sides.
	around := func(axis int) bool { return min(-f.Bounds.Min[axis], f.Bounds.Max[axis]) > size/50 }
	return f.Bounds.grown(size/4).holds(at(0, 0)) && (around(0) || around(1))
}

// haveOwnFrames reports whether some of the files lie over each other at the origin.
func (x *indexer) haveOwnFrames(files []int) bool {
	const half, mostCompared = 0.5, 64
	files = slices.DeleteFunc(slices.Clone(files), func(i int) bool { return !x.atOrigin(i) })
	for k, i := range files {
		for _, j := range files[max(k-mostCompared, 0):k] {
			if x.index.Files[i].Bounds.overlap(x.index.Files[j].Bounds) >= half && !x.sharePoints(i, j) {
				return true
			}
		}
	}
	return false
}

// sharePoints reports whether one file is known to repeat a part of another, as a buffer does.
func (x *indexer) sharePoints(i, j int) bool {
	p, q := x.sketches[i], x.sketches[j]
	if p == nil || q == nil || p.bounds == q.bounds {
		return false
	}
	covered, anew := p.sharedWith(q)
	return anew < covered/2
}

// withoutScans leaves out the files that each have a frame of their own.
func (x *indexer) withoutScans(files []int) []int {
	const local = 10_000 // no map puts a survey this near its origin
	if !x.haveOwnFrames(files) {
		return files
	}
	x.note("the files with no coordinate system lie over each other at the origin, as scans do in their sensors' frames: each is run alone")
	return slices.DeleteFunc(files, func(i int) bool {
		f := &x.index.Files[i]
		return x.index.Systems[f.System].Digest == "" && f.Bounds.meets(at(0, 0).grown(local))
	})
}

// bySystem parts the files by their coordinate systems.
func (x *indexer) bySystem(files []int) (groups [][]int, _ error) {
	var systems []system
	groupOf, ofSystem := map[int]int{}, map[int]int{}
	for _, i := range files {
		number := x.index.Files[i].System
		group, known := ofSystem[number]
		if !known {
			own := x.index.Systems[number]
			if group = slices.IndexFunc(systems, own.same); group < 0 {
				group, systems, groups = len(systems), append(systems, own), append(groups, nil)
			}
			systems[group].Codes = systems[group].Codes.Or(own.Codes)
			ofSystem[number] = group
		}
		groupOf[i], groups[group] = group, append(groups[group], i)
	}
	if len(groups) < 2 {
		return groups, nil
	}
	t := x.treeOf(files, func(i int) int { return groupOf[i] })
	for _, i := range files {
		var err error
		own := systems[groupOf[i]]
		t.each(x.boundsOf(i).grown(near), func(p place) bool {
			if other := systems[p.group]; p.group != groupOf[i] && !own.differs(other) {
				why := fmt.Sprintf("lie side by side, but their coordinate systems are %v and %v", own, other)
				err = undecided(&x.index.Files[i], &x.index.Files[p.file], why)
			}
			return err == nil
		})
		if err != nil {
			return nil, err
		}
	}
	var names []string
	for _, s := range systems {
		names = append(names, s.String())
	}
	x.note("the files have %d coordinate systems, which are not mixed: %s", len(systems), strings.Join(names, "; "))
	return groups, nil
}

func (s system) String() string {
	if s.Name == "" && s.Units != (cloud.Units{}) {
		return fmt.Sprintf("one with no name, in %v", s.Units.XY)
	}
	return cmp.Or(s.Name, "none")
}

// differs is true only if the two surely do.
func (s system) differs(other system) bool {
	unlike := func(a, b float64) bool { return a != 0 && b != 0 && a != b }
	return unlike(float64(s.Codes.Horizontal), float64(other.Codes.Horizontal)) ||
		unlike(float64(s.Codes.Vertical), float64(other.Codes.Vertical)) ||
		unlike(float64(s.Units.XY), float64(other.Units.XY)) || unlike(float64(s.Units.Z), float64(other.Units.Z))
}

func (s system) same(other system) bool {
	described := s.Digest == other.Digest || s.Codes.Horizontal != 0 && s.Codes.Horizontal == other.Codes.Horizontal
	return described && s.Units == other.Units && !s.differs(other)
}
