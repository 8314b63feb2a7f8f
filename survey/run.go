package survey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/model"
)

// Work is what to make of a survey's files, which go by their places in [Survey.List].
type Work struct {
	// Model is the one that was planned with.
	Model *model.Model
	// Tiles is for the model. Its Progress counts the points of all the files.
	Tiles model.TileOptions
	// Files are those to do, as from [Survey.Shard]. With nil, all are.
	Files []int
	// Write makes a file's outputs of its result. It may be called from several goroutines, and again for a file whose
	// neighbour's header has turned out to be wrong.
	Write func(file int, r *model.TiledResult) error
	// Alone, if it is set, does all the work on a file that has no neighbours. progress takes the share of it that is done.
	Alone func(file int, chunks cloud.Chunks, progress func(float64)) error

	// Outputs, if it is set, names what is written for a file. Each gets a receipt.
	Outputs func(file int) []string
	// Receipt returns the one for an input's digest. The default is the model's, with no settings.
	Receipt func(input string) model.Receipt
	// Digest identifies one file. The default is cloud.Digest.
	Digest func(file int) (string, error)
	// SkipDone leaves out the files whose outputs have the right receipts.
	SkipDone bool
	// Ended, if it is set, is told of each file as it ends, one at a time.
	Ended func(Outcome)
}

// State is what has become of a file.
type State string

// The states.
const (
	Done    State = "done"
	Skipped State = "skipped" // it was done already
	Failed  State = "failed"
	Missing State = "missing"
)

// Outcome is what has become of a file, and why if it has failed.
type Outcome struct {
	File  int
	State State
	Err   error
}

// run is one call of [Survey.Run] or [Survey.Status].
type run struct {
	*Survey
	Work
	digests sync.Map // by file

	mu       sync.Mutex
	outcomes map[int]Outcome
	// setting has, for each file that has ended, the surroundings that it had then.
	setting map[int]string
	// These count points, for the progress.
	done, total int64
}

func (s *Survey) newRun(w Work) (*run, error) {
	switch {
	case s.places == nil:
		return nil, fault.New(fault.ErrArgument, "the survey has not been planned")
	case w.Model == nil && (!s.index.Alone || w.Receipt == nil && w.Outputs != nil):
		return nil, fault.New(fault.ErrArgument, "the work has no model")
	case slices.ContainsFunc(w.Files, func(i int) bool { return i < 0 || i >= len(s.index.Files) }):
		return nil, fault.New(fault.ErrArgument, "the work has a file that is not among the %d", len(s.index.Files))
	case w.Files == nil:
		w.Files = s.all()
	}
	return &run{Survey: s, Work: w, outcomes: map[int]Outcome{}, setting: map[int]string{}}, nil
}

// Run does the work, and returns the outcomes in the order of the files. A file that fails stops no other, unless
// they need it. The error is one that stopped all, such as a store.ErrUnavailable. It is safe to run the
// same work twice, even at one time.
func (s *Survey) Run(ctx context.Context, w Work) ([]Outcome, error) {
	r, err := s.newRun(w)
	if err == nil && (w.Write == nil || w.Model == nil) && (w.Alone == nil || !s.index.Alone) {
		err = fault.New(fault.ErrArgument, "the work needs a model and a way to write")
	}
	if err != nil {
		return nil, err
	}
	r.total = s.weight(r.Files)
	for pass := 0; ; pass++ {
		changed, err := s.takeCorrections(ctx)
		if err != nil || pass > 0 && !changed {
			return r.list(), err
		}
		for err = r.pass(ctx); errors.Is(err, errCorrected); {
			err = r.pass(ctx)
		}
		if err != nil {
			return r.list(), err
		}
	}
}

func (r *run) list() (list []Outcome) {
	for _, i := range slices.Sorted(maps.Keys(r.outcomes)) {
		list = append(list, r.outcomes[i])
	}
	return list
}

// pass does the files that have not ended in their present surroundings.
func (r *run) pass(ctx context.Context) error {
	files, err := r.unfinished(ctx)
	if err != nil {
		return err
	}
	groups := map[int][]int{}
	for _, i := range files {
		group := r.index.Files[i].Group
		if len(r.around(i)) == 1 && !r.Model.Metadata().FromMinimum {
			group = noGroup
		}
		groups[group] = append(groups[group], i)
	}
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		if group == noGroup {
			err = r.eachAlone(ctx, groups[group])
		} else {
			for _, batch := range r.batches(groups[group]) {
				if err = r.together(ctx, batch); err != nil {
					break
				}
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// unfinished also has the files of other shards whose outputs were made with a wrong header of this one's.
func (r *run) unfinished(ctx context.Context) ([]int, error) {
	own, others := map[int]bool{}, map[int]bool{}
	for _, i := range r.Files {
		own[i] = true
	}
	for i := range r.corrected {
		for _, p := range r.around(i) {
			if own[i] && !own[p.file] {
				others[p.file] = true
			}
		}
	}
	files := slices.DeleteFunc(slices.Concat(slices.Sorted(maps.Keys(own)), slices.Sorted(maps.Keys(others))), func(i int) bool {
		before, ended := r.setting[i]
		return ended && before == r.settingOf(i)
	})
	left := make([]bool, len(files))
	err := each(ctx, len(files), requests/4, func(k int) error {
		i := files[k]
		if !r.SkipDone && own[i] {
			left[k] = true
			return nil
		}
		written, right, err := r.check(ctx, i)
		if err != nil { // the work might be done again for nothing
			return r.end(ctx, i, err)
		}
		if left[k] = !right && (own[i] || written); right && own[i] {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.total -= r.index.Files[i].weight() // it says nothing of the time that is left
			r.tell(Outcome{File: i, State: Skipped})
		}
		return nil
	})
	var todo []int
	for k, i := range files {
		if left[k] {
			todo = append(todo, i)
		}
	}
	return todo, err
}

func (r *run) tell(o Outcome) {
	r.outcomes[o.File], r.setting[o.File] = o, r.settingOf(o.File)
	if r.Ended != nil {
		r.Ended(o)
	}
}

// end records what has become of a file. It returns an error that is not the file's own.
func (r *run) end(ctx context.Context, file int, err error) error {
	if err == nil {
		err = r.attachReceipts(ctx, file)
	}
	o := Outcome{File: file, State: Done}
	if err != nil {
		if !isFilesFault(err) {
			return err
		}
		name := r.index.Files[file].Name
		named := func(name string) bool { return strings.Contains(err.Error(), name+": ") }
		if !named(name) && !slices.ContainsFunc(r.outputsOf(file), named) {
			err = fmt.Errorf("%s: %w", name, err)
		}
		o = Outcome{file, Failed, err}
		if r.options.Shared {
			_ = r.saveNote(ctx, failedFolder, file, note{Error: err.Error()}) // without it the file counts as missing
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tell(o)
	return nil
}

// step returns a function that shows a share of some files as done.
func (r *run) step(files ...int) (progress func(share float64)) {
	before, weight := r.done, r.weight(files)
	return func(share float64) {
		if r.done = before + int64(share*float64(weight)); r.Tiles.Progress != nil {
			r.Tiles.Progress(int(min(r.done, r.total)), int(max(r.total, 1)))
		}
	}
}

func (r *run) tilesWith(progress func(float64)) model.TileOptions {
	o := r.Tiles
	o.Progress = func(done, total int) { progress(float64(done) / float64(total)) }
	return o
}

func (r *run) eachAlone(ctx context.Context, files []int) error {
	for _, i := range files {
		progress := r.step(i)
		if _, err := r.digestOf(ctx, i); err != nil && !isFilesFault(err) { // before the file can change
			return err
		}
		err := r.alone(ctx, i, progress)
		if errors.Is(err, model.ErrMisplaced) {
			return r.afterMisplaced(ctx, []int{i})
		}
		if err := cmp.Or(ctx.Err(), r.end(ctx, i, err)); err != nil {
			return err
		}
		progress(1)
	}
	return nil
}

func (r *run) alone(ctx context.Context, file int, progress func(float64)) error {
	chunks := r.chunks(ctx, file)
	if r.index.Files[file].Group != noGroup { // it is alone only if its bounds are true
		chunks = within(chunks, r.boundsOf(file).grown(slack))
	}
	if r.Alone != nil {
		return r.Alone(file, chunks, progress)
	}
	result, err := r.Model.PredictTiled(ctx, chunks, r.tilesWith(progress))
	if err != nil {
		return err
	}
	defer result.Close()
	return r.Write(file, result)
}
