package model

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/golattice/go-lattice/cloud"
	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/fault"
	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/tensorfile"
	"github.com/golattice/go-lattice/tensor"
)

// Tensors is all of a network's outputs for one cloud, as the network gave them.
type Tensors struct {
	Outputs []Tensor
	// Corner is that of cell (0,0,0), and VoxelSize the side of an input's cell, both in the model's unit.
	Corner    [3]float64
	VoxelSize float64
	// VoxelShape is that of the model's metadata.
	VoxelShape []float64

	// The rest is as in a [TiledResult].
	Points, Voxels, Skipped, Noise, Outside int
	Notes                                   []string
	FLOP                                    int64
	Stages                                  Stages
	Device                                  *tensor.Device
}

// Tensor is one output.
type Tensor struct {
	Name  string
	Shape []int
	// Floats has the values in row-major order, or else Integers has.
	Floats   []float32
	Integers []int64
	// Cells has the batch, x, y and z of each row of a sparse output. They are divided by its Stride, which
	// for a dense one is zero.
	Cells  [][4]int64
	Stride [3]int
}

// Tensors runs any network with one sparse input, whatever its outputs are: sparse at any stride, or dense.
// The cloud must fit one frame.
func (m *Model) Tensors(ctx context.Context, chunks cloud.Chunks) (t *Tensors, err error) {
	if chunks == nil {
		return nil, errNilChunks
	}
	c, err := collect(ctx, chunks, m.pointBytes(), m.budget.Limit)
	if err != nil {
		return nil, err
	}
	err = m.spare.Or(m, func(m *Model) error {
		return m.withCloud(ctx, c, func(f *frame) (err error) {
			t, err = f.tensors(ctx)
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	t.Points = len(c.Points)
	t.Notes = slices.Concat(c.Source.Notes, t.Notes)
	return t, nil
}

func (f *frame) tensors(ctx context.Context) (*Tensors, error) {
	t := &Tensors{
		VoxelSize: f.settings.VoxelSize, Voxels: f.x.Len(), Notes: f.notes, Device: (*tensor.Device)(f.device),
		VoxelShape: slices.Clone(f.settings.VoxelShape),
		Skipped:    f.census.skipped(), Noise: f.census.noise, Outside: f.census.outside,
	}
	for axis := range t.Corner {
		t.Corner[axis] = f.where.Origin[axis] + f.where.Corner[axis]
	}
	f.countsFLOP = true
	err := f.run(ctx, &t.Stages, func(outputs []graph.Value) error {
		for i, y := range outputs {
			out, err := f.download(f.names[i], ir.Unwrap(y))
			if err != nil {
				return fmt.Errorf("output %s: %w", out.Name, err)
			}
			t.Outputs = append(t.Outputs, out)
		}
		return nil
	})
	t.FLOP = f.flop
	return t, err
}

func (f *frame) download(name string, y *op.Value) (t Tensor, err error) {
	t = Tensor{Name: name, Shape: slices.Clone(y.Dims()), Stride: y.Support().Layout().Stride}
	if err := f.meter.Take(int64(y.Type().Bytes())); err != nil {
		return t, err
	}
	if !y.DType().IsFloat() {
		t.Integers, err = op.DownloadAs[int64](y)
		return t, err
	}
	if t.Floats, err = op.DownloadAs[float32](y); err != nil || y.Support() == nil {
		return t, err
	}
	t.Cells, err = f.worldCells(y)
	return t, err
}

// worldCells undoes the shifts that took the input's cells into the frame.
func (f *frame) worldCells(y *op.Value) ([][4]int64, error) {
	var bases [3]int64
	for axis, s := range f.shifts {
		if s.bases != nil {
			return nil, fault.New(fault.ErrRange, "the points are strewn over more than %d voxels along one axis: crop the cloud", frameReach)
		}
		bases[axis] = s.base * int64(f.input.Stride[axis]) / int64(y.Support().Layout().Stride[axis])
	}
	local, err := op.HostCells(y)
	world := make([][4]int64, len(local))
	for i, c := range local {
		world[i] = [4]int64{int64(c[0]), int64(c[1]) + bases[0], int64(c[2]) + bases[1], int64(c[3]) + bases[2]}
	}
	return world, err
}

// tensorsVersion is that of the file that WriteSafetensors writes.
const tensorsVersion = "1"

// WriteSafetensors writes a dense output under its name, and a sparse one as NAME.coords, NAME.features and
// NAME.stride. The file's metadata has "version", "voxel_size", "corner" and any "voxel_shape".
func (t *Tensors) WriteSafetensors(w io.Writer) error {
	var entries []tensorfile.Entry
	integers := func(name string, values []int64, shape ...int) {
		entries = append(entries, tensorfile.Entry{Name: name, DType: tensorfile.I64, Shape: shape, Data: hostmem.As[byte](values)})
	}
	for _, o := range t.Outputs {
		name := o.Name
		if o.Stride != [3]int{} {
			integers(name+".coords", hostmem.As[int64](o.Cells), len(o.Cells), 4)
			integers(name+".stride", []int64{int64(o.Stride[0]), int64(o.Stride[1]), int64(o.Stride[2])}, 3)
			name += ".features"
		}
		if o.Integers != nil {
			integers(name, o.Integers, o.Shape...)
		} else {
			entries = append(entries, tensorfile.Entry{Name: name, DType: tensorfile.F32, Shape: o.Shape, Data: hostmem.As[byte](o.Floats)})
		}
	}
	metadata := map[string]string{
		"version":    tensorsVersion,
		"voxel_size": fmt.Sprint(t.VoxelSize),
		"corner":     fmt.Sprintf("%v,%v,%v", t.Corner[0], t.Corner[1], t.Corner[2]),
	}
	if shape := t.VoxelShape; len(shape) == 3 {
		metadata["voxel_shape"] = fmt.Sprintf("%v,%v,%v", shape[0], shape[1], shape[2])
	}
	return tensorfile.WriteSafetensorsWith(w, entries, metadata)
}
