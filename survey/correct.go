package survey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/channels"
	"github.com/golattice/go-lattice/model"
)

// A header's bounds can be wrong in a way that only all of the points show. The run that finds that notes the true
// bounds, and then does again the outputs that they change, whichever shard wrote them. Every run looks for such
// notes once more after its last output. So in whatever order the shards run, one of them puts each output right.

var errCorrected = errors.New("some bounds have been corrected")

// afterMisplaced is for files of which one had points outside its bounds. If all goes well, it returns errCorrected.
func (s *Survey) afterMisplaced(ctx context.Context, files []int) error {
	found, err := s.correct(ctx, files)
	if err == nil && found {
		return errCorrected
	}
	return cmp.Or(err, fmt.Errorf("%s, or a file near it, changed while it was being read", s.index.Files[files[0]].Name))
}

// within fails at a point outside a box.
func within(chunks cloud.Chunks, b box) cloud.Chunks {
	return chunks.Map(func(c *cloud.Cloud) (*cloud.Cloud, error) {
		if slices.ContainsFunc(c.Points, func(p [3]float64) bool { return !b.meets(at(p[0], p[1])) && channels.Finite(p) }) {
			return nil, model.ErrMisplaced
		}
		return c, nil
	})
}

// correct measures all the files. Where one header is wrong others often are,
// and to find them one at a time would mean as many fresh starts.
func (s *Survey) correct(ctx context.Context, files []int) (found bool, _ error) {
	measured := make([]box, len(files))
	if err := each(ctx, len(files), runtime.GOMAXPROCS(0), func(k int) error {
		seen, err := newSketch(s.chunks(ctx, files[k]))
		if measured[k] = seen.bounds; err != nil && !isFilesFault(err) {
			return err
		}
		return nil
	}); err != nil {
		return false, err
	}
	for k, i := range files {
		if !measured[k].usable() || s.boundsOf(i).grown(slack).holds(measured[k]) {
			continue
		}
		found, s.corrected[i] = true, measured[k]
		if err := s.saveNote(ctx, boundsFolder, i, note{Bounds: measured[k]}); err != nil {
			return false, err
		}
	}
	return found, s.regroup(ctx)
}

// takeCorrections reports whether other runs have noted any that are new.
func (s *Survey) takeCorrections(ctx context.Context) (found bool, _ error) {
	if s.index.Alone {
		return false, nil
	}
	notes, err := s.loadNotes(ctx, boundsFolder, func(i int) bool { _, known := s.corrected[i]; return known })
	if err != nil || len(notes) == 0 {
		return false, err
	}
	for i, n := range notes {
		s.corrected[i] = n.Bounds
	}
	return true, s.regroup(ctx)
}

// regroup decides again, on a copy, since the shards must stay as they are. Files that have come to lie over each
// other may be two dates.
func (s *Survey) regroup(ctx context.Context) error {
	again := &Survey{options: s.options, index: s.index, corrected: s.corrected}
	again.index.Files, again.index.Systems = slices.Clone(s.index.Files), slices.Clone(s.index.Systems)
	if err := again.newIndexer().group(ctx); err != nil {
		return err
	}
	if !slices.EqualFunc(s.index.Files, again.index.Files, func(a, b file) bool { return a.Group == b.Group }) {
		first := slices.Min(slices.Collect(maps.Keys(s.corrected)))
		return fmt.Errorf("%w: %s has points outside its header's bounds, on ground that other files cover; "+
			"correct the header, or take each file alone with survey.Separate", ErrUndecided, s.index.Files[first].Name)
	}
	s.places = s.newTree()
	return nil
}
