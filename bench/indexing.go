package bench

import (
	"cmp"
	"context"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/kmap"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/tensor"
)

// The bytes of a cell, a hash, a row number, and a point with four features.
const cellBytes, hashBytes, rowBytes, pointBytes = 16, 8, 4, 28

func voxelize(_ context.Context, f *fixture) (job, error) {
	return job{run: func(out *output) error {
		x, points, err := lattice.Voxelize(f.xyz, f.features, lattice.Cubes(f.VoxelSize))
		if err == nil {
			out.add(x, points.Rows())
			x.Free()
			x.FreeCells()
			points.Rows().Free()
		}
		return err
	}, work: work{bytes: int64(len(f.cloud.Points)*(pointBytes+rowBytes) + f.voxels.Len()*2*cellBytes)}}, nil
}

var neighbours = func() (offsets [][3]int32) {
	for i := range int32(27) {
		offsets = append(offsets, [3]int32{i/9 - 1, i/3%3 - 1, i%3 - 1})
	}
	return offsets
}()

func hashNeighbours(_ context.Context, f *fixture) (job, error) {
	return job{run: func(out *output) error {
		hashes, err := kmap.HashOffsets(f.coords, neighbours)
		defer hashes.Free()
		out.add(hashes)
		return err
	}, work: work{bytes: int64(f.voxels.Len() * (cellBytes + 27*hashBytes))}}, nil
}

func hashQuery(_ context.Context, f *fixture) (job, error) {
	return job{run: func(out *output) error {
		references, errCells := kmap.Hash(f.coords)
		defer references.Free()
		queries, errNeighbours := kmap.HashOffsets(f.coords, neighbours)
		defer queries.Free()
		rows, errQuery := kmap.Query(queries, references)
		defer rows.Free()
		out.add(rows)
		return cmp.Or(errCells, errNeighbours, errQuery)
	}, work: work{bytes: int64(f.voxels.Len() * (cellBytes + 27*hashBytes))}}, nil
}

// kernelMap calls the back end itself, since anything above it would find the
// map in its cache from the second run on.
func kernelMap(_ context.Context, f *fixture) (job, error) {
	support, err := op.Index((*op.Value)(f.coords), op.Finest())
	if err != nil {
		return job{}, err
	}
	cells := support.Cells()
	g := backend.Geometry(kmap.Cube(3)).Centered()
	m, err := f.backend.Map(cells, cells, g)
	if err != nil {
		return job{}, err
	}
	defer m.Free()
	pairs, err := m.Pairs()
	return job{run: func(out *output) error {
		m, err := f.backend.Map(cells, cells, g)
		if err != nil {
			return err
		}
		defer m.Free()
		if out != nil {
			table, err := op.Compute(op.Type{Device: (*op.Device)(f.device), DType: backend.Int32, Shape: []int{f.voxels.Len(), g.Volume()}}, m.Table)
			defer table.Free()
			out.add((*tensor.Tensor)(table))
			return err
		}
		return nil
	}, work: work{bytes: int64(f.voxels.Len()*cellBytes) + pairs*2*rowBytes}}, err
}

// byRoute is kernelMap on a device like the fixture's, with a route of its own.
func byRoute(route tensor.Route) preparer {
	return func(ctx context.Context, f *fixture) (job, error) {
		d, err := tensor.Open(f.device.Name(), tensor.WithThreads(f.device.Threads()), tensor.WithRoute(route))
		if err != nil {
			return job{}, err
		}
		own, err := newFixture(d, f.cloud, f.Options)
		if err != nil {
			return job{device: d}, err
		}
		j, err := kernelMap(ctx, own)
		return job{run: func(out *output) error { return cmp.Or(j.run(out), own.backend.Sync()) }, work: j.work, device: d}, err
	}
}
