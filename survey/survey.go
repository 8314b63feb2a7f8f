// Package survey runs a model on many files as one cloud. Each file gets its halo from its neighbours, so its
// points get the classes that they would in the merged cloud.
//
// [Open] lists the files. [Survey.Plan] reads their headers into an index, and decides which of them belong
// together: those are a group. [Survey.Shard] cuts the files into shares for several machines. [Survey.Run] does a
// share, and [Survey.Status] says what is done.
package survey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/model"
	"github.com/golattice/go-lattice/store"
)

// Grouping says which files are one cloud.
type Grouping int

// The groupings.
const (
	// Decide goes by the files' coordinate systems, places and dates.
	Decide Grouping = iota
	// Separate takes each file alone.
	Separate
	// Together takes all as one cloud, whatever they seem to be.
	Together
)

// ErrUndecided marks files that may or may not be one survey. Test for it with [errors.Is].
var ErrUndecided = errors.New("it cannot be told whether the files are one survey")

// Options say where a survey is kept, and how to read it.
type Options struct {
	// Store has the files, their outputs and the records. The default is store.Files.
	Store store.Store
	// Read is for each file, and Units as for cloud.WithUnits.
	Read     []cloud.ReadOption
	Units    cloud.Units
	Grouping Grouping
	// Expand, if it is set, takes the place of [Clouds] for each input that is a folder.
	Expand func(folder store.Info) ([]store.Info, error)
	// Records is a folder for what runs on one survey tell each other. Without it they tell nothing.
	Records string
	// Shared keeps the index among the records, and takes it from there while the files are the same.
	Shared bool
	// Trust takes a large shared index without listing the files again, unless a local folder has changed.
	Trust bool
}

// Survey is a list of files. It is not safe for concurrent use.
type Survey struct {
	options Options
	inputs  []string
	index   index
	// indexed is set once the index has more than the files' names.
	indexed bool
	// corrected has the true bounds of the files whose headers turned out to be wrong.
	corrected map[int]box
	places    *tree
}

// Open lists the inputs, which are clouds or folders of them. It reads no cloud.
func Open(ctx context.Context, inputs []string, o Options) (*Survey, error) {
	if o.Store == nil {
		o.Store = store.Files{}
	}
	if o.Expand == nil {
		o.Expand = func(folder store.Info) ([]store.Info, error) { return Clouds(ctx, o.Store, folder.Name) }
	}
	if len(inputs) == 0 {
		return nil, fault.New(fault.ErrArgument, "there are no inputs")
	}
	s := &Survey{options: o, inputs: inputs, corrected: map[int]box{}}
	stored, err := s.loadIndex(ctx)
	if err != nil {
		return nil, err
	}
	if stored == nil || !o.Trust || !s.canTrust(ctx, stored) {
		if s.index.Files, s.index.Folders, err = s.list(ctx); err != nil {
			return nil, err
		}
		if stored == nil || !slices.EqualFunc(stored.Files, s.index.Files, func(a, b file) bool { return a.info() == b.info() }) {
			return s, nil
		}
	}
	s.index, s.indexed = *stored, true
	return s, nil
}

// List describes the files, in the order that they are numbered in. One that is missing has only its name.
func (s *Survey) List() []store.Info {
	list := make([]store.Info, len(s.index.Files))
	for i := range s.index.Files {
		list[i] = s.index.Files[i].info()
	}
	return list
}

// Clouds lists those directly in a folder, known by their names. It is an error if there are none.
func Clouds(ctx context.Context, from store.Store, folder string) ([]store.Info, error) {
	entries, err := from.List(ctx, folder)
	if err != nil {
		return nil, err
	}
	clouds := slices.DeleteFunc(slices.Clone(entries), func(entry store.Info) bool {
		return entry.Folder || cloud.FormatOf(entry.Name) == "" || strings.HasPrefix(filepath.Base(entry.Name), ".")
	})
	if len(clouds) == 0 {
		return nil, fmt.Errorf("%s: the folder has no clouds directly in it", folder)
	}
	return clouds, nil
}

func (s *Survey) list(ctx context.Context) (files []file, folders []store.Info, _ error) {
	from, inputs := s.options.Store, s.inputs
	found := make([]store.Info, len(inputs))
	if err := each(ctx, len(inputs), requests, func(i int) (err error) {
		if found[i], err = from.Stat(ctx, inputs[i]); err != nil && isFilesFault(err) { // reading it will say so
			found[i], err = store.Info{Name: inputs[i]}, nil
		}
		return err
	}); err != nil {
		return nil, nil, err
	}
	for i, input := range found {
		if input.Name = inputs[i]; !input.Folder {
			files = append(files, newFile(input))
			continue
		}
		inside, err := s.options.Expand(input)
		if err != nil {
			return nil, nil, err
		}
		for _, info := range inside {
			files = append(files, newFile(info))
		}
		folders = append(folders, input)
	}
	return files, folders, nil
}

// Plan decides which files are one cloud, unless a shared index has that, and returns what it decided in words. With
// no model, or one that cannot run in tiles, each file is alone.
func (s *Survey) Plan(ctx context.Context, m *model.Model) (notes []string, err error) {
	alone := s.options.Grouping == Separate || len(s.index.Files) == 1 || m == nil
	if !alone {
		if _, why := m.Reach(cloud.Units{}); why != nil && s.options.Grouping == Together {
			return nil, why
		} else if why != nil {
			alone, notes = true, []string{"each file is run alone, because " + why.Error()}
		}
	}
	fresh := !s.indexed || s.index.Alone != alone || s.mended(ctx)
	if fresh {
		err = s.build(ctx, alone)
	}
	if err == nil && !alone && m.Metadata().FromMinimum && s.index.BoundedFor != digestOf(m) {
		fresh, err = true, s.bound(ctx, m)
	}
	if err == nil && fresh && s.options.Shared {
		err = s.saveIndex(ctx)
	}
	if err != nil {
		return nil, err
	}
	s.indexed, s.places = true, s.newTree()
	return append(notes, s.index.Notes...), nil
}

func digestOf(m *model.Model) string { return m.Receipt("", "").Model }

// Groups counts the clouds that the files make, once they have been planned. Those that cannot be read make none.
func (s *Survey) Groups() int {
	groups, alone := map[int]bool{}, 0
	for _, f := range s.index.Files {
		switch {
		case f.Fault != "":
		case f.Group == noGroup:
			alone++
		default:
			groups[f.Group] = true
		}
	}
	return len(groups) + alone
}

// Points returns about how many the files have.
func (s *Survey) Points() int64 { return s.weight(s.all()) }

// chunks returns a file's cloud.
func (s *Survey) chunks(ctx context.Context, file int) cloud.Chunks {
	return cloud.ReadChunks(s.index.Files[file].Name, s.readOptions(ctx)...)
}

func (s *Survey) readOptions(ctx context.Context) []cloud.ReadOption {
	o := &s.options
	return append(slices.Clip(o.Read), cloud.WithStore(o.Store), cloud.WithContext(ctx), cloud.WithUnits(o.Units))
}

// unitsOf prefers the units that were given to those that a file declares.
func (s *Survey) unitsOf(declared cloud.Units) cloud.Units {
	given := s.options.Units
	xy := cmp.Or(given.XY, declared.XY)
	return cloud.Units{XY: xy, Z: cmp.Or(given.Z, given.XY, declared.Z, xy)}
}
