package survey

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"sync"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/crs"
	"github.com/golattice/go-lattice/internal/pointfile/las"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/store"
)

// index is what is known of the files before a model runs. It is stored as JSON.
type index struct {
	Version int          `json:"version"`
	Folders []store.Info `json:"folders"`
	Files   []file       `json:"files"`
	// Alone is set if no file was looked at, since each was to be alone.
	Alone   bool     `json:"alone"`
	Systems []system `json:"systems"`
	Notes   []string `json:"notes"`
	// Wholes bounds each group, for the model whose digest is BoundedFor. Only an origin at the minimum needs that.
	Wholes     map[int]model.Bounds `json:"wholes,omitempty"`
	BoundedFor string               `json:"bounded_for,omitempty"`
}

const noGroup = -1

// slack is how far outside its header's bounds a file may have points, since writers round those.
const slack = 1

type file struct {
	Name    string `json:"name"`
	Size    int64  `json:"size"`
	Version string `json:"version"`
	Pipe    bool   `json:"pipe,omitzero"`
	Folder  bool   `json:"folder,omitzero"`

	Points int64 `json:"points"`
	Bounds box   `json:"bounds"`
	// Measured is set if the bounds are from the points.
	Measured bool `json:"measured,omitzero"`
	System   int  `json:"system"`
	// Day is when the header was written, and Time the first point's gps_time. They are 0 if there is none.
	Day  int     `json:"day,omitzero"`
	Time float64 `json:"time,omitzero"`
	// Fault is why it cannot be read, if that is known.
	Fault string `json:"fault,omitempty"`
	Group int    `json:"group"`
}

func newFile(info store.Info) file {
	return file{Name: info.Name, Size: info.Size, Version: info.Version, Pipe: info.Pipe, Folder: info.Folder, Bounds: empty, Group: noGroup}
}

func (f *file) info() store.Info {
	return store.Info{Name: f.Name, Size: f.Size, Version: f.Version, Pipe: f.Pipe, Folder: f.Folder}
}

func (f *file) hasHeader() bool {
	format := cloud.FormatOf(f.Name)
	return format == cloud.LAS || format == cloud.LAZ
}

// isLost is true of a tile whose place is not known.
func (f file) isLost() bool { return f.Fault != "" && !f.Bounds.usable() && f.hasHeader() }

// system is a coordinate system as some files describe it.
type system struct {
	// Digest is of the description, and empty if there is none.
	Digest string      `json:"digest"`
	Name   string      `json:"name"`
	Codes  crs.Codes   `json:"codes"`
	Units  cloud.Units `json:"units"`
}

// indexer fills in an index from several goroutines.
type indexer struct {
	*Survey
	mu       sync.Mutex
	systemOf map[string]int
	sketches map[int]*sketch
}

func (s *Survey) newIndexer() *indexer {
	return &indexer{Survey: s, systemOf: map[string]int{}, sketches: map[int]*sketch{}}
}

// build reads the headers, and the points only of the files whose headers will not do.
func (s *Survey) build(ctx context.Context, alone bool) error {
	s.index = index{Version: indexVersion, Folders: s.index.Folders, Files: s.index.Files, Alone: alone}
	for i := range s.index.Files {
		s.index.Files[i] = newFile(s.index.Files[i].info())
	}
	if alone {
		return nil
	}
	x := s.newIndexer()
	x.numberOf("", func() system { return system{Units: s.unitsOf(cloud.Units{})} }) // for files that are not read
	if err := each(ctx, len(s.index.Files), requests, func(i int) error { return x.blame(i, x.outline(ctx, i)) }); err != nil {
		return err
	}
	if err := x.measureHeaderless(ctx); err != nil {
		return err
	}
	return x.group(ctx)
}

// blame notes an error that is the file's own, and returns any other.
func (x *indexer) blame(file int, err error) error {
	if err == nil || !isFilesFault(err) {
		return err
	}
	x.index.Files[file].Fault = err.Error()
	return nil
}

func (x *indexer) numberOf(key string, describe func() system) int {
	x.mu.Lock()
	defer x.mu.Unlock()
	number, known := x.systemOf[key]
	if !known {
		number = len(x.index.Systems)
		x.systemOf[key], x.index.Systems = number, append(x.index.Systems, describe())
	}
	return number
}

// outline takes a header's bounds, unless the first point lies outside them.
func (x *indexer) outline(ctx context.Context, i int) error {
	f := &x.index.Files[i]
	if !f.hasHeader() || f.Pipe {
		return nil
	}
	o, err := x.readOutline(ctx, f.Name)
	if err != nil && isFilesFault(err) {
		return nil // it may be another format under this name, so reading it decides
	} else if err != nil {
		return err
	}
	if records := o.SystemRecords(); records != "" {
		f.System = x.numberOf(records, func() system {
			name, declared, codes := o.System()
			units := x.unitsOf(cloud.Units{XY: cloud.Unit(declared.XY), Z: cloud.Unit(declared.Z)})
			if name == "" && declared == (crs.System{}) {
				return system{Units: units}
			}
			return system{fmt.Sprintf("%x", sha256.Sum256([]byte(records))), name, codes, units}
		})
	}
	if f.Points, f.Day = o.Count, o.Day; math.Abs(o.Time) <= math.MaxFloat64 {
		f.Time = o.Time
	}
	claimed := box{[2]float64(o.Min[:2]), [2]float64(o.Max[:2])}
	if claimed.usable() && o.Count > 0 && (o.First == nil || claimed.grown(slack).holds(at(o.First[0], o.First[1]))) {
		f.Bounds = claimed
	}
	return nil
}

func (s *Survey) readOutline(ctx context.Context, name string) (*las.Outline, error) {
	f, err := s.options.Store.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }() // it was only read
	return las.ReadOutline(io.NewSectionReader(f, 0, f.Info().Size))
}

// measureHeaderless finds the bounds that no header gave. If the first few such files are scans, each in its
// own frame, so are the rest, which need not be read.
func (x *indexer) measureHeaderless(ctx context.Context) error {
	const few = 8
	var files []int
	for i, f := range x.index.Files {
		if !f.Bounds.usable() && !f.Pipe {
			files = append(files, i)
		}
	}
	first := files[:min(len(files), few)]
	if err := x.measure(ctx, first); err != nil {
		return err
	}
	rest := files[len(first):]
	if x.options.Grouping == Decide && x.haveOwnFrames(first) {
		rest = slices.DeleteFunc(rest, func(i int) bool { return !x.index.Files[i].hasHeader() })
	}
	return x.measure(ctx, rest)
}

// measure reads the points of some files, unless it has.
func (x *indexer) measure(ctx context.Context, files []int) error {
	return each(ctx, len(files), runtime.GOMAXPROCS(0), func(k int) error {
		i := files[k]
		f := &x.index.Files[i]
		if x.sketchOf(i) != nil || f.Fault != "" {
			return nil
		}
		seen, err := newSketch(x.chunks(ctx, i))
		if err != nil {
			return x.blame(i, err)
		}
		f.Points, f.Bounds, f.Measured = seen.points, seen.bounds, true
		if f.System == 0 && !f.hasHeader() {
			units := x.unitsOf(seen.units)
			f.System = x.numberOf(fmt.Sprint(units), func() system { return system{Units: units} })
		}
		x.mu.Lock()
		defer x.mu.Unlock()
		x.sketches[i] = seen
		return nil
	})
}

func (x *indexer) sketchOf(file int) *sketch {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.sketches[file]
}

// mended reports whether a file that could not be read now can, as with other rights or options.
func (s *Survey) mended(ctx context.Context) bool {
	for i, f := range s.index.Files {
		if f.Fault != "" && s.chunks(ctx, i)(func(*cloud.Cloud) error { return nil }) == nil {
			return true
		}
	}
	return false
}

// bound reads every file of a group, for a model whose grid starts at the minimum of them all.
func (s *Survey) bound(ctx context.Context, m *model.Model) error {
	var mu sync.Mutex
	s.index.Wholes, s.index.BoundedFor = map[int]model.Bounds{}, digestOf(m)
	return each(ctx, len(s.index.Files), runtime.GOMAXPROCS(0), func(i int) error {
		group := s.index.Files[i].Group
		if group == noGroup {
			return nil
		}
		own, err := m.Bounds(ctx, s.chunks(ctx, i))
		if err != nil {
			return fmt.Errorf("the model's origin is the minimum of all the files: %w", err)
		}
		if own == nil {
			return nil
		}
		mu.Lock()
		defer mu.Unlock()
		if whole, ok := s.index.Wholes[group]; ok {
			for axis := range whole.Min {
				own.Min[axis], own.Max[axis] = min(own.Min[axis], whole.Min[axis]), max(own.Max[axis], whole.Max[axis])
			}
		}
		s.index.Wholes[group] = *own
		return nil
	})
}
