package model

import (
	"cmp"
	"math"
	"slices"

	"github.com/golattice/go-lattice/graph"
	"github.com/golattice/go-lattice/internal/backend"
	"github.com/golattice/go-lattice/internal/hostmem"
	"github.com/golattice/go-lattice/internal/ints"
	"github.com/golattice/go-lattice/internal/ir"
	"github.com/golattice/go-lattice/internal/op"
	"github.com/golattice/go-lattice/internal/parallel"
	"github.com/golattice/go-lattice/internal/simd"
	"github.com/golattice/go-lattice/lattice"
	"github.com/golattice/go-lattice/tensor"
)

// Output is one of a network's outputs after its first.
type Output struct {
	Name     string
	Channels int
	// Features has a row for each point, like those of a [Result]. Of an output at another level, a point
	// gets the row of the cell that it lies in, or NaN if there is none.
	Features []float32
	// Global is set for an output that is not on cells, as after global pooling. It has rows of its own.
	Global bool
}

// output describes one. The first is the model's own.
type output struct {
	name     string
	channels int
	global   bool
}

// findOutputs returns g without its calls, and with each output on its cells if it has any.
func (m *Model) findOutputs(g *ir.Graph) (*ir.Graph, error) {
	flat, err := ir.KeepSparse(g)
	if err != nil {
		return nil, err
	}
	for i, v := range flat.Outputs {
		if id, computed := ir.ID(v); computed && flat.Nodes[id].Out.Type().Support != nil {
			flat.Outputs[i] = flat.Nodes[id].Out
		}
		t := flat.Outputs[i].Type()
		m.outputs = append(m.outputs, output{flat.OutputNames[i], max(t.Channels(), 1), t.Support == nil})
	}
	m.names = flat.OutputNames
	return flat, nil
}

// Outputs names the network's outputs after its first, which a [Result] has as its Others.
func (m *Model) Outputs() []string { return append([]string(nil), m.names[1:]...) }

// rowWidth is the number of values that a point gets from all the outputs.
func (m *Model) rowWidth() (width int) {
	for _, o := range m.outputs {
		width += o.channels
	}
	return width
}

// reset empties r, and gives it a place for each output. It keeps r's memory.
func (m *Model) reset(r *Result) {
	r.Channels, r.Features, r.classesOnly = m.outputs[0].channels, r.Features[:0], m.classesOnly
	others := m.outputs[1:]
	r.Others = slices.Grow(r.Others[:0], len(others))[:len(others)]
	for i, o := range others {
		r.Others[i] = Output{o.name, o.channels, r.Others[i].Features[:0], o.global}
	}
}

// features returns the values of output i.
func (r *Result) features(i int) *[]float32 {
	if i == 0 {
		return &r.Features
	}
	return &r.Others[i-1].Features
}

// appendRows adds to r the rows of the points from lo up to hi in another result.
func (m *Model) appendRows(r, from *Result, lo, hi int) {
	for i, o := range m.outputs {
		*r.features(i) = append(*r.features(i), (*from.features(i))[lo*o.channels:hi*o.channels]...)
	}
}

// deliver brings the outputs to the host.
func (f *frame) deliver(r *Result, outputs []graph.Value) error {
	if f.notPerPoint != nil {
		return f.notPerPoint
	}
	f.reset(r)
	for i, y := range outputs[:len(f.outputs)] {
		var err error
		switch y := y.(type) {
		case *tensor.Tensor:
			*r.features(i), err = op.DownloadAs[float32]((*op.Value)(y))
		case *lattice.Tensor:
			switch {
			case f.points.Holds((*op.Value)(y)) && f.classesOnly:
				err = f.classify(&r.Features, (*op.Value)(y))
			case f.points.Holds((*op.Value)(y)):
				err = f.gather(r.features(i), (*op.Value)(y))
			case i == 0:
				err = errNotPerPoint("is not on its input's cells, as after pruning")
			default:
				err = f.lookUp(r.features(i), y)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// gather gives each point the row of its voxel.
func (f *frame) gather(to *[]float32, y *op.Value) error {
	if f.device.Queue() != nil && y.DType().Size() == 2 {
		return f.gatherHalves(to, y)
	}
	wide, err := op.AsDType(y, backend.Float32)
	if err != nil {
		return err
	}
	if wide != y {
		defer wide.Free()
	}
	rows, channels := f.points.Rows().Dims()[0], wide.Channels()
	*to = slices.Grow((*to)[:0], rows*channels)[:rows*channels]
	return y.Backend().Deliver(hostmem.As[byte](*to), func(dst backend.Buffer) error {
		return f.points.GatherInto(backend.View(dst, backend.Float32, rows, channels), wide)
	})
}

// gatherHalves widens on the host, so that half as much leaves the card.
func (f *frame) gatherHalves(to *[]float32, y *op.Value) error {
	rows, channels := f.points.Rows().Dims()[0], y.Channels()
	halves, kernels := hostmem.Get[uint16](&f.staging, rows*channels), simd.Named("")
	defer hostmem.Put(&f.staging, halves)
	err := y.Backend().Deliver(hostmem.As[byte](halves), func(dst backend.Buffer) error {
		return f.points.GatherInto(backend.View(dst, y.DType(), rows, channels), y)
	})
	widen := kernels.F16.Widen
	if y.DType() == backend.BFloat16 {
		widen = kernels.BF16.Widen
	}
	*to = slices.Grow((*to)[:0], len(halves))[:len(halves)]
	parallel.Ranges(f.threads(), len(halves), pointsInJob*channels, func(lo, hi int) { widen((*to)[lo:hi], halves[lo:hi]) })
	return err
}

// lookUp gives each point the row of the cell of y that its voxel lies in.
func (f *frame) lookUp(to *[]float32, y *lattice.Tensor) error {
	voxels, errVoxels := cellsOf(f.x)
	cells, errCells := cellsOf(y)
	values, errValues := op.DownloadAs[float32]((*op.Value)(y))
	voxelOf, errRows := op.Download[int32](f.points.Rows())
	if err := cmp.Or(errVoxels, errCells, errValues, errRows); err != nil {
		return err
	}
	rows := make(map[backend.Cell][]float32, len(cells))
	for i, cell := range cells {
		rows[cell] = values[i*y.Channels():][:y.Channels()]
	}
	absent := slices.Repeat([]float32{float32(math.NaN())}, y.Channels())
	fine, coarse := f.x.Stride(), y.Stride()
	for _, voxel := range voxelOf {
		var row []float32
		if voxel >= 0 {
			cell := voxels[voxel]
			for axis := range fine {
				cell[1+axis] = int32(ints.FloorDiv(int64(cell[1+axis])*int64(fine[axis]), int64(coarse[axis])))
			}
			row = rows[cell]
		}
		if row == nil {
			row = absent
		}
		*to = append(*to, row...)
	}
	return nil
}

func cellsOf(x *lattice.Tensor) ([]backend.Cell, error) {
	coords, err := x.Coords()
	if err != nil {
		return nil, err
	}
	defer coords.Free()
	values, err := tensor.Values[int32](coords)
	return hostmem.As[backend.Cell](values), err
}
