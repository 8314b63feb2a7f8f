package survey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/model"
)

// around returns the places that can change a file's result.
func (r *run) around(file int) []place {
	f := &r.index.Files[file]
	if f.Group == noGroup {
		return nil
	}
	reach, _ := r.Model.Reach(r.index.Systems[f.System].Units) // planning has checked the model
	return r.neighbours(file, reach)
}

// together does some files of one group, as parts of one cloud.
func (r *run) together(ctx context.Context, files []int) error {
	near, wanted := map[place]bool{}, map[int]bool{}
	for _, i := range files {
		wanted[i] = true
		for _, p := range r.around(i) {
			near[p] = true
		}
	}
	places := slices.SortedFunc(maps.Keys(near), comparePlaces)
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	parts := make([]model.Part, len(places))
	for k, p := range places {
		parts[k] = r.partAt(ctx, p)
		parts[k].Context = !wanted[p.file]
	}
	progress, whole := r.step(files...), r.index.Wholes[places[0].group]
	err := r.Model.PredictParts(ctx, whole, parts, r.tilesWith(progress), func(part int, result *model.TiledResult, err error) {
		file := places[part].file
		if err == nil {
			err = r.Write(file, result)
		}
		if err := r.end(ctx, file, err); err != nil {
			stop(err)
		}
	})
	if !errors.Is(err, model.ErrMisplaced) {
		progress(1)
		return cmp.Or(context.Cause(ctx), err)
	}
	var read []int
	for _, p := range places {
		read = append(read, p.file)
	}
	return r.afterMisplaced(ctx, slices.Compact(read))
}

func (r *run) partAt(ctx context.Context, p place) model.Part {
	f, b := &r.index.Files[p.file], p.grown(slack)
	part := model.Part{
		Chunks: r.chunks(ctx, p.file), Points: int(f.weight()),
		Bounds: model.Bounds{Min: [3]float64{b.Min[0], b.Min[1]}, Max: [3]float64{b.Max[0], b.Max[1]}, Units: r.index.Systems[f.System].Units},
	}
	if f.isLost() { // this is a gap, in the units of those around
		in := slices.IndexFunc(r.index.Files, func(other file) bool { return other.Group == p.group })
		part.Bounds.Units = r.index.Systems[r.index.Files[in].System].Units
		part.Chunks = func(func(*cloud.Cloud) error) error {
			return fmt.Errorf("%s (it may belong in the gap beside this one)", f.Fault)
		}
	}
	return part
}
