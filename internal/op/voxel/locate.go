package voxel

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/op"
)

// Locate finds the row of a sparse value that each point lies in, or -1.
type Locate struct{ Grid }

func init() {
	op.Define(Locate{}, op.Definition{Name: "locate", Operands: []string{"x", op.Positions, "batch?"}, Needs: backend.Voxelizing, Uncast: true})
}

func (l Locate) String() string { return fmt.Sprintf("locate, size %v", l.Size) }

// Apply applies l. batch may be nil.
func (l Locate) Apply(x, xyz, batch *op.Value) (*Points, error) {
	rows, err := op.Apply(l, x, xyz, batch)
	if err != nil {
		return nil, err
	}
	if op.Traced(rows) {
		return &Points{voxels: x, rows: rows}, nil
	}
	found, err := op.Download[int32](rows)
	missing := slices.DeleteFunc(found, func(row int32) bool { return row >= 0 })
	return newPoints(x.Support(), rows, len(missing)), err
}

// Infer implements op.Op.
func (l Locate) Infer(in []*op.Value) (op.Type, error) {
	if err := cmp.Or(op.ExpectCells(in[0], "input"), l.check(cloud{xyz: in[1], batch: in[2]})); err != nil {
		return op.Type{}, err
	}
	return rowsType(in[0].Device(), in[1].Dims()[0]), nil
}

// Forward implements op.Kernel.
func (l Locate) Forward(ctx context.Context, out *op.Value, in []*op.Value) error {
	s := op.NewScratch(ctx, out)
	defer s.Free()
	rows := l.rowsIn(s, in[0], cloud{xyz: in[1], batch: in[2]})
	return s.Do(func() error { return s.Backend().Pointwise(out.Data().Column(), rows.Data(), backend.Epilogue{}) })
}

// rowsIn returns a column with the row of x that each point lies in, or -1.
func (g Grid) rowsIn(s *op.Scratch, x *op.Value, c cloud) *op.Value {
	points := op.Try(s, func() (*Points, error) { return g.group(c, x) })
	if s.Err != nil {
		return nil
	}
	defer points.Free()
	table := op.Try(s, func() (*op.Value, error) { return op.LookUp(x.Support(), points.voxels.Support(), backend.Point()) })
	return s.Followed(points.rows, table)
}

// Anchored implements op.Anchored.
func (Locate) Anchored() bool { return true }

// LikelyRows implements op.Estimator.
func (Locate) LikelyRows(_ []*op.Value, rows []float64) float64 { return rows[1] }
